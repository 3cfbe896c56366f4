"""A tutorial's rows in each table of the catalog."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import msgspec

from core.catalog.records import Page, Specs
from pipelines.ingest.chunks import ChunkedStep
from pipelines.ingest.records import Entry, Image


def as_json(record: object) -> str:
    return msgspec.json.encode(record).decode()


@dataclass(frozen=True)
class Publication:
    """Everything that the catalog holds of one tutorial."""

    entry: Entry
    images: dict[str, Image]
    page: Page
    specs: Specs
    steps: list[ChunkedStep]
    url_pattern: str | None
    digest: str

    def rows(self) -> Iterator[tuple[str, tuple[Any, ...]]]:
        entry, tutorial = self.entry, self.entry.tutorial
        slug = tutorial.slug
        card = (
            tutorial.title,
            tutorial.description,
            list(tutorial.tags),
            tutorial.primary_tag,
            tutorial.level,
        )
        origin = (entry.source, entry.path, self.url_pattern)
        yield (
            "tutorials",
            (slug, *card, tutorial.minutes, len(tutorial.steps), tutorial.keywords, *origin, self.digest),
        )
        yield "pages", (slug, as_json(self.page))
        yield "specs", (slug, as_json(self.specs))
        yield "entries", (slug, as_json(entry), as_json(self.images))
        for step in self.steps:
            yield "steps", (slug, step.number, step.title, step.anchor, step.content_hash, step.terms)
            for position, chunk in enumerate(step.chunks):
                yield "chunks", (slug, step.number, position, chunk.passage, chunk.vector_hash)
