"""One open snapshot. A request holds one from start to end; the file closes when the last lets go."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from core.catalog.card_search import CardSearch
from core.catalog.database import Connection, connect, read_manifest, reading
from core.catalog.records import Card, Coverage, Edge, Hit, Listed, Page, Specs
from core.catalog.step_keywords import StepKeywords
from core.catalog.step_search import StepSearch
from core.catalog.typos import mend
from core.errors import StepwiseError
from core.home import Home
from core.ledger.snapshots import current_snapshot
from core.models.embedding import LOCAL_MODEL, Embedder, open_embedder
from core.models.meter import Purpose
from core.source import fill_url_pattern
from core.store import Snapshot
from parsers.records import Collection, Event

Stored = TypeVar("Stored", Page, Specs)

MAX_QUESTION_LENGTH = 2_000

_COVERAGE = """
    WITH covered AS (
        SELECT slug, step, bool_and(vector_hash IN (SELECT hash FROM vectors)) AS whole
        FROM chunks GROUP BY ALL
    ), by_tutorial AS (
        SELECT bool_and(coalesce(whole, false)) AS whole,
               count(*) FILTER (number > 0) AS steps, count(*) FILTER (number > 0 AND whole) AS embedded
        FROM steps LEFT JOIN covered ON covered.slug = steps.slug AND step = number GROUP BY steps.slug
    )
    SELECT count(*), count(*) FILTER (whole), coalesce(sum(steps), 0), coalesce(sum(embedded), 0)
    FROM by_tutorial
"""


class Catalog:
    """Safe to share between threads. Slugs are lower case."""

    def __init__(self, home: Home, snapshot: Snapshot) -> None:
        self._home = home
        self.snapshot = snapshot
        self.version = snapshot.version
        with reading(self.version):
            self._connection = connect(home.store.fetch(snapshot.name, snapshot.checksum))
            self.manifest = read_manifest(self._connection)
        self._idle_cursors: list[Connection] = []
        self._decoded: dict[tuple[str, str], Any] = {}
        self._loading = threading.RLock()

    @classmethod
    def current(cls, home: Home) -> "Catalog":
        if snapshot := current_snapshot(home.ledger, "catalog"):
            return cls(home, snapshot)
        raise StepwiseError(f"Nothing is published in {home.path} yet; run `stepwise ingest SOURCE` first.")

    @contextmanager
    def cursor(self) -> Iterator[Connection]:
        try:
            cursor = self._idle_cursors.pop()
        except IndexError:
            with self._loading:
                cursor = self._connection.cursor()
        with reading(self.version):
            yield cursor
        self._idle_cursors.append(cursor)

    def rows(self, query: str, *parameters: object) -> list[Any]:
        with self.cursor() as cursor:
            return cursor.execute(query, parameters).fetchall()

    @cached_property
    def tutorials(self) -> dict[str, Card]:
        """Every tutorial's card, in order of slug."""
        rows = self.rows(
            "SELECT slug, title, description, tags, primary_tag, level, minutes, step_count FROM tutorials"
            " ORDER BY slug"
        )
        return {
            slug: Card(
                "tutorial",
                slug,
                title,
                description,
                tuple(tags),
                primary,
                level,
                minutes,
                steps,
                self.url(slug),
            )
            for slug, title, description, tags, primary, level, minutes, steps in rows
        }

    def page(self, slug: str) -> Page | None:
        return self._record("SELECT page FROM pages WHERE slug = ?", slug, Page)

    def specs(self, slug: str) -> Specs | None:
        """Secret: for the graders alone."""
        return self._record("SELECT specs FROM specs WHERE slug = ?", slug, Specs)

    def has_step(self, slug: str, number: int) -> bool:
        """Step 0, the text outside all steps, counts."""
        return slug in self.tutorials and 0 <= number <= self.tutorials[slug].step_count

    def image(self, slug: str, target: str) -> Path | None:
        """The file of an image that this tutorial shows, by a key of its page's `images`."""
        page = self.page(slug)
        return self._home.store.fetch(page.images[target]) if page and target in page.images else None

    def url(self, slug: str, step: int = 0) -> str | None:
        """The address on the source's own site, if the source has a URL pattern."""
        if (slug, step) not in self._addresses:
            return None
        pattern, path, anchor = self._addresses[slug, step]
        return fill_url_pattern(pattern, slug=slug, path=path, step=step, anchor=anchor)

    @cached_property
    def collections(self) -> dict[tuple[str, str], Collection]:
        """Published groups and missions, by kind and slug."""
        found = (listed.collection for listed in self._listings.values())
        return {(each.kind, each.slug): each for each in found if each and each.published}

    @property
    def event(self) -> Event | None:
        listed = self._listings.get("event/devtoberfest")
        return listed.event if listed else None

    @cached_property
    def edges(self) -> list[Edge]:
        return [Edge(*row) for row in self.rows("SELECT kind, source, target, weight FROM edges")]

    @cached_property
    def coverage(self) -> Coverage:
        return Coverage(*self.rows(_COVERAGE)[0])

    def search_steps(
        self,
        question: str,
        *,
        limit: int = 5,
        min_score: float | None = None,
        favour: str | None = None,
        purpose: Purpose | None = None,
    ) -> list[Hit]:
        """The steps that answer a question, best first. `favour` is the open tutorial."""
        if not question.strip() or not self.tutorials:
            return []
        question = question[:MAX_QUESTION_LENGTH].encode(errors="replace").decode()
        question = mend(question, self._keywords, self._embedder.knows)
        embedding = self._home.meter.embed(self._embedder, [question], purpose or Purpose("embedding"))[0]
        with self.cursor() as cursor:
            hits = self._steps.search(cursor, question, embedding, limit, min_score, favour)
        return [msgspec.structs.replace(hit, url=self.url(hit.slug, hit.step_number)) for hit in hits]

    def search_cards(
        self, query: str, *, tags: Sequence[str] = (), kind: str | None = None, limit: int | None = 5
    ) -> list[Card]:
        """Tutorials, groups and missions by keywords, best first. All `tags` must match. Calls no model."""
        return self._cards.search(query[:MAX_QUESTION_LENGTH], tags, kind)[:limit]

    def warm_up(self) -> None:
        """Load now what the first requests would otherwise wait for."""
        _ = self._steps, self._cards, self.specs(next(iter(self.tutorials), ""))
        if self.manifest.model.name == LOCAL_MODEL:
            _ = self._embedder

    @cached_property
    def _keywords(self) -> StepKeywords:
        return StepKeywords.from_rows(self.rows("SELECT name, arrays FROM keyword_indexes"))

    @cached_property
    def _steps(self) -> StepSearch:
        with self.cursor() as cursor:
            return StepSearch(cursor, self.manifest, self.tutorials, self._keywords)

    @cached_property
    def _cards(self) -> CardSearch:
        keywords = dict(self.rows("SELECT slug, keywords FROM tutorials"))
        return CardSearch(self.tutorials, self.collections.values(), keywords, self._keywords)

    @cached_property
    def _embedder(self) -> Embedder:
        return open_embedder(self._home, self.manifest.model)

    @cached_property
    def _listings(self) -> dict[str, Listed]:
        rows = self.rows("SELECT key, listed FROM listings ORDER BY key")
        return {key: msgspec.json.decode(listed, type=Listed) for key, listed in rows}

    @cached_property
    def _addresses(self) -> dict[tuple[str, int], tuple[str, str, str]]:
        rows = self.rows(
            "SELECT slug, number, url_pattern, path, anchor FROM tutorials JOIN steps USING (slug)"
            " WHERE url_pattern IS NOT NULL"
        )
        return {(slug, number): (pattern, path, anchor) for slug, number, pattern, path, anchor in rows}

    def _record(self, query: str, slug: str, kind: type[Stored]) -> Stored | None:
        if slug not in self.tutorials:
            return None
        if (query, slug) not in self._decoded:
            self._decoded[query, slug] = msgspec.json.decode(self.rows(query, slug)[0][0], type=kind)
        record: Stored = self._decoded[query, slug]
        return record
