"""What `stepwise doctor` reports."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Literal

from msgspec import Struct

from core.errors import StepwiseError
from core.home import Home


class Finding(Struct, frozen=True):
    """A failure stops something from working; a warning is a supported state that may not be meant."""

    status: Literal["ok", "warning", "failure"]
    message: str
    fix: str | None = None


class Check(Struct, frozen=True):
    """`fix` is for an error that the examination itself runs into."""

    examine: Callable[[Home], Iterable[Finding]]
    fix: str
    is_essential: bool = False


def run_checks(home: Home, checks: Mapping[str, Check]) -> Iterator[tuple[str, Finding]]:
    """Stops at an essential check that cannot run, since all later ones would repeat its failure."""
    for name, check in checks.items():
        try:
            for finding in check.examine(home):
                yield name, finding
        except (StepwiseError, OSError) as error:
            yield name, Finding("failure", str(error), check.fix)
            if check.is_essential:
                return
