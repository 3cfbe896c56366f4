"""What `stepwise ingest` does."""

from collections.abc import Callable, Sequence

from core.errors import StepwiseError
from core.home import Home
from pipelines.ingest.freshness import read_state, report_if_unchanged
from pipelines.ingest.registering import register
from pipelines.ingest.report import Report


def ingest(
    home: Home,
    locations: Sequence[str] = (),
    *,
    force: bool = False,
    progress: Callable[[int, int], None] = lambda done, total: None,
    show_qa: bool = False,
) -> Report:
    """Register new sources, then publish all. `progress` hears how many of how many chunks are embedded."""
    refusals = register(home, locations)
    if refusals and not read_state(home).sources:
        raise StepwiseError(" ".join(refusals))
    report = None if force else report_if_unchanged(home)
    if report is None:
        from pipelines.defs.ingest import run_ingest

        report = run_ingest(home, progress, show_qa=show_qa)
    report.findings.failures.extend(refusals)
    return report
