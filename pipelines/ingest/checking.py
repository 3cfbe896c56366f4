"""Reading sources as an ingest would, for authors, with no home and no model."""

import tempfile
from collections.abc import Sequence
from pathlib import Path

from pipelines.graph.prerequisites import prerequisite_edges
from pipelines.ingest.gather import gather
from pipelines.ingest.images import ImageFinder
from pipelines.ingest.records import Content
from pipelines.ingest.registering import new_sources
from pipelines.ingest.report import Findings
from pipelines.sources.fetch import fetch


def check_sources(locations: Sequence[str], home: Path) -> tuple[Content, Findings]:
    """`home` is only avoided, in case it lies inside a source."""
    sources, findings = new_sources(locations), Findings()
    with tempfile.TemporaryDirectory() as scratch:
        fetched = [fetch(source, Path(scratch) if source.is_git else home) for source in sources]
        content = gather(sources, fetched, Content(), findings)
        finders = {each.source.name.lower(): ImageFinder(each) for each in fetched}
        for entry in content.entries.values():
            finders[entry.source].find(entry, findings)
    prerequisite_edges(content, findings)
    return content, findings
