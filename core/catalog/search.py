"""Hybrid search over one snapshot."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from core.catalog.database import Connection
from core.catalog.keywords import KeywordIndex
from core.catalog.plain_text import plain
from core.catalog.records import Card, Hit, Manifest
from core.catalog.terms import terms
from core.models.embedding import Vectors
from parsers.records import Collection


class SearchIndex:
    def __init__(
        self,
        cursor: Connection,
        manifest: Manifest,
        tutorials: Mapping[str, Card],
        collections: Iterable[Collection],
    ) -> None:
        self._cards = [
            *tutorials.values(),
            *(Card(c.kind, c.slug, c.title, c.description, c.tags) for c in collections),
        ]
        self._tutorials = tutorials
        self._card_index = KeywordIndex.build(
            [terms(f"{c.title} " * 3 + c.description + " ".join(c.tags)) for c in self._cards]
        )
        self._chunks = cursor.execute(
            "SELECT slug, step, title, passage, id FROM chunks JOIN vectors ON hash = vector_hash JOIN steps USING (slug) WHERE number = step ORDER BY slug, step, position"
        ).fetchall()
        self._vectors = (
            cursor.execute("SELECT unnest(embedding) x FROM vectors")
            .fetchnumpy()["x"]
            .reshape(-1, manifest.dimensions)[[c[4] for c in self._chunks]]
        )
        self._keywords = KeywordIndex.build([terms(c[2] + " " + c[3]) for c in self._chunks])

    def steps(
        self,
        cursor: Connection,
        question: str,
        vector: Vectors,
        limit: int,
        min_score: float | None,
        favour: str | None,
    ) -> list[Hit]:
        cosines = self._vectors @ vector
        keywords = self._keywords.scores(terms(question))
        hits: dict[tuple[str, int], Hit] = {}
        for i in np.argsort(-(cosines + 0.02 * keywords))[:50]:
            slug, step, title, passage, _ = self._chunks[i]
            if cosines[i] >= (0.3 if min_score is None else min_score):
                hits.setdefault(
                    (slug, step),
                    Hit(
                        slug,
                        self._tutorials[slug].title,
                        step,
                        title,
                        plain(passage)[:600],
                        passage,
                        float(cosines[i]),
                    ),
                )
        return list(hits.values())[:limit]

    def cards(self, query: str, tags: Sequence[str], kind: str | None) -> list[Card]:
        scores = self._card_index.scores(terms(query))
        found = [self._cards[i] for i in np.argsort(-scores) if scores[i] > 0]
        return [c for c in found if kind in (None, c.kind) and all(any(t in x for x in c.tags) for t in tags)]
