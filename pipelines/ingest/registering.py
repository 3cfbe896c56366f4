"""Turning the locations that people type into sources."""

from collections.abc import Iterable, Sequence

from core.errors import StepwiseError
from core.home import Home
from core.source import Source, absolute_location, default_name, twinned_location
from pipelines.ingest.freshness import read_state
from pipelines.sources.fetch import SourceUnreachable, revision


def new_sources(locations: Iterable[str], known: Sequence[Source] = ()) -> list[Source]:
    """Each is named after its folder, with as many of the folders above as make the name unique."""
    sources = list(known)
    # Twins go last, to take the name of the source whose quizzes they hold.
    for location in sorted(map(absolute_location, locations), key=lambda each: bool(twinned_location(each))):
        if location in {source.location for source in sources}:
            continue
        taken = {source.name.lower() for source in sources}
        sibling = twinned_location(location)
        names = [
            f"{source.name}-Contribution"
            for source in sources
            if source.location.removesuffix(".git") == sibling
        ]
        names += (default_name(location, parts) for parts in range(1, len(location)))
        if not (name := next((name for name in names if name.lower() not in taken), None)):
            raise StepwiseError(
                f"Add {location} with `stepwise sources add --name`, since its name is taken."
            )
        sources.append(Source(name=name, location=location))
    return sources[len(known) :]


def add_source(home: Home, source: Source) -> None:
    """A mistyped location is refused here, or it would fail every later run."""
    from core.ledger.sources import save_source

    revision(source, home.path)
    save_source(home.ledger, source)


def register(home: Home, locations: Sequence[str]) -> list[str]:
    """Add the locations that are not sources yet, and say which could not be added."""
    refusals = []
    for source in new_sources(locations, read_state(home).sources) if locations else ():
        try:
            add_source(home, source)
        except SourceUnreachable as error:
            refusals.append(str(error))
    return refusals
