"""The home that `stepwise demo` runs on."""

from collections.abc import Callable, Sequence
from pathlib import Path

from core.errors import StepwiseError
from core.home import Home
from core.ledger.settings import update_settings
from core.ledger.sources import list_sources, remove_source
from core.source import absolute_location
from pipelines.bundled import bundled
from pipelines.ingest.registering import register
from pipelines.ingest.report import Report
from pipelines.ingest.run import ingest

_FEATURES = (
    "enabled",
    "ragEnabled",
    "codeCheckEnabled",
    "validateAnswerEnabled",
    "branchingEnabled",
    "kgPathBetweenEnabled",
)


def demo_home(parent: Path | None) -> Home:
    home = Home(Home(parent).path / "demo")
    if home.config.ledger_url or home.config.storage_url or home.config.dagster_url:
        raise StepwiseError(
            "The demo would change a shared deployment; unset ledger_url, storage_url and dagster_url for it."
        )
    return home


def prepare_demo(home: Home, locations: Sequence[str], progress: Callable[[int, int], None]) -> Report:
    """Publish these sources and no others, or else the sample, with every feature on."""
    wanted = [absolute_location(each) for each in locations or [str(bundled("data/sample"))]]
    if refusals := register(home, wanted):
        raise StepwiseError(" ".join(refusals))
    for source in list_sources(home.ledger):
        if source.location not in wanted:
            remove_source(home.ledger, source.name)
    update_settings(home.ledger, dict.fromkeys(_FEATURES, True))
    return ingest(home, progress=progress)
