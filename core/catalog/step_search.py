"""Hybrid search: the vector and keyword indexes each propose steps, and one weighted sum ranks them."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from core.catalog.database import Connection
from core.catalog.excerpts import excerpt, overlap, with_neighbours
from core.catalog.nearest import nearest_live, open_index
from core.catalog.records import Card, Hit, Manifest
from core.catalog.step_keywords import StepKeywords
from core.catalog.terms import Terms, pairs, stems, terms, words
from core.catalog.token_match import token_match
from core.errors import StepwiseError
from core.models.embedding import LOCAL_MODEL, Embedding, Vectors

Places = NDArray[np.intp]

PROPOSALS = 40
FINALISTS = 20
CHUNKS_PER_FINALIST = 4

# Weights beside the cosine to the mean of a step's vectors, which has weight 1.
WORDS = 0.9
PHRASES = 0.5
TOKENS = 1.25
# An introduction names everything that its tutorial covers, and explains none of it.
INTRODUCTION = -0.3
OPEN_TUTORIAL = 0.15

# The local model's cosines cannot tell off-topic questions apart, so its floor is on the whole sum.
# A longer question gets a lower one, since no step matches all of its words.
LOCAL_FLOOR = 1.18
LOCAL_FLOOR_PER_TERM = -0.02
LOCAL_FLOOR_TERMS = 12
# Once one step has cleared that floor, the question is on topic and the others need this share of it.
FOLLOWER_SHARE = 0.8
LEAST_COSINE = 0.25


@dataclass(frozen=True)
class _Finalist:
    """`relevance` ranks. `evidence` is the same sum for the step's best chunk, and decides on the floor."""

    step: int
    relevance: float
    evidence: float
    cosine: float
    chunk_matches: Vectors


class StepSearch:
    """Steps are numbered in order of slug and number, and each one's chunks are neighbours."""

    def __init__(
        self, cursor: Connection, manifest: Manifest, tutorials: Mapping[str, Card], keywords: StepKeywords
    ) -> None:
        self._tutorials = tutorials
        self._keywords = keywords
        self._is_local = manifest.model.name == LOCAL_MODEL
        self._steps = sorted(cursor.execute("SELECT slug, number, title FROM steps").fetchall())
        self._tops = {slug: place for place, (slug, number, _) in enumerate(self._steps) if number == 0}
        self._priors = np.zeros(len(self._steps), np.float32)
        self._priors[[place for slug, place in self._tops.items() if tutorials[slug].step_count]] = (
            INTRODUCTION
        )

        stored = cursor.execute("SELECT hash, token_signs FROM vectors ORDER BY id").fetchall()
        open_index(cursor, len(stored))
        ids = {vector_hash: place for place, (vector_hash, _) in enumerate(stored)}
        numbers = cursor.execute("SELECT unnest(embedding) AS x FROM vectors").fetchnumpy()["x"]
        self._vectors: Vectors = np.asarray(numbers, np.float32).reshape(-1, manifest.dimensions)
        self._signs: list[bytes] = [signs for _, signs in stored]

        chunks = sorted(
            cursor.execute("SELECT slug, step, position, vector_hash, passage FROM chunks").fetchall()
        )
        self._passages: list[str] = [chunk[4] for chunk in chunks]
        self._vector_ids = np.array([ids[chunk[3]] for chunk in chunks], np.intp)
        self._chunk_steps = np.array([self._tops[slug] + step for slug, step, *_ in chunks], np.intp)
        self._bounds = np.searchsorted(self._chunk_steps, np.arange(len(self._steps) + 1))
        self._live = np.zeros(len(stored), bool)
        self._live[self._vector_ids] = True

    def search(
        self,
        cursor: Connection,
        question: str,
        embedding: Embedding,
        limit: int,
        min_score: float | None,
        favour: str | None,
    ) -> list[Hit]:
        if embedding.vector.shape != self._vectors.shape[1:]:
            raise StepwiseError(
                "The embedding model's vectors no longer have the size of those in the catalog."
            )
        query = terms(question)
        lexical = WORDS * self._keywords.words.scores(query) + PHRASES * self._keywords.phrases.scores(
            pairs(query)
        )
        proposed = [self._near_steps(cursor, embedding.vector), _best(lexical + self._priors, PROPOSALS)]
        if favour and favour in self._tops:
            own = self._tops[favour] + np.arange(self._tutorials[favour].step_count + 1)
            lexical[own] += OPEN_TUTORIAL
            proposed.append(own)
        finalists = self._finalists(np.unique(np.concatenate(proposed)), lexical, embedding)
        wanted = list({stem: None for word in words(question) for stem in stems(word)})
        relevant = self._above_floor(finalists, query, min_score)
        return [self._hit(finalist, wanted) for finalist in relevant[:limit]]

    def _near_steps(self, cursor: Connection, vector: Vectors) -> Places:
        near = np.zeros_like(self._live)
        near[nearest_live(cursor, vector, PROPOSALS, self._live)] = True
        return self._chunk_steps[near[self._vector_ids]]

    def _finalists(self, steps: Places, lexical: Vectors, embedding: Embedding) -> list[_Finalist]:
        sizes = self._bounds[steps + 1] - self._bounds[steps]
        starts = sizes.cumsum() - sizes
        ids = self._vector_ids[np.arange(sizes.sum()) + np.repeat(self._bounds[steps] - starts, sizes)]
        vectors = self._vectors[ids]
        cosines = vectors @ embedding.vector
        sums = np.add.reduceat(vectors, starts)
        mean_cosines = sums @ embedding.vector / np.linalg.norm(sums, axis=1)
        relevance = lexical[steps] + self._priors[steps] + mean_cosines

        chosen = _best(relevance, FINALISTS)
        spans = [slice(starts[place], starts[place] + sizes[place]) for place in chosen]
        matches = np.zeros_like(cosines)
        if embedding.tokens is not None and len(embedding.tokens):
            close = np.concatenate([span.start + _best(cosines[span], CHUNKS_PER_FINALIST) for span in spans])
            matches[close] = [token_match(embedding.tokens, self._signs[each]) for each in ids[close]]
        finalists = [
            _Finalist(
                step=int(steps[place]),
                relevance=float(relevance[place] + TOKENS * matches[span].max()),
                evidence=float(lexical[steps[place]] + (cosines[span] + TOKENS * matches[span]).max()),
                cosine=float(cosines[span].max()),
                chunk_matches=cosines[span] + matches[span],
            )
            for place, span in zip(chosen, spans, strict=True)
        ]
        return sorted(finalists, key=lambda finalist: (-finalist.relevance, finalist.step))

    def _above_floor(
        self, finalists: list[_Finalist], query: Terms, min_score: float | None
    ) -> list[_Finalist]:
        if min_score is not None or not self._is_local:
            least = LEAST_COSINE if min_score is None else min_score
            return [finalist for finalist in finalists if finalist.cosine >= least]
        floor = LOCAL_FLOOR + LOCAL_FLOOR_PER_TERM * min(len(query), LOCAL_FLOOR_TERMS)
        if any(finalist.evidence >= floor for finalist in finalists):
            return [finalist for finalist in finalists if finalist.evidence >= FOLLOWER_SHARE * floor]
        # An identifier deep in a code block is in no vector, yet a step with every word asked for is a hit.
        return [each for each in finalists if len(query) and self._keywords.words.has_all(each.step, query)]

    def _hit(self, finalist: _Finalist, wanted: list[str]) -> Hit:
        slug, number, title = self._steps[finalist.step]
        passages = self._passages[self._bounds[finalist.step] : self._bounds[finalist.step + 1]]
        # Keywords count here too, since most of a code block is in no vector.
        shares = (
            [overlap(passage, wanted) / len(wanted) for passage in passages] if wanted and passages[1:] else 0
        )
        best = int(np.argmax(finalist.chunk_matches + shares))
        return Hit(
            slug=slug,
            tutorial_title=self._tutorials[slug].title,
            step_number=number,
            step_title=title,
            excerpt=excerpt(passages[best], wanted) or title or self._tutorials[slug].title,
            passage=with_neighbours(passages, best),
            score=finalist.cosine,
        )


def _best(scores: Vectors, count: int) -> Places:
    """The places of the highest scores, in no order."""
    return np.argpartition(-scores, count)[:count] if len(scores) > count else np.arange(len(scores))
