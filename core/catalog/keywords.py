"""BM25 over hashed terms, built by one sort so that a small edit can afford a whole new index."""

import io
from collections.abc import Sequence
from dataclasses import dataclass, fields

import numpy as np
from numpy.typing import NDArray

from core.catalog.terms import Terms

# Lower than is usual: covering more of a question matters more than repeating one word of it.
SATURATION = 0.6
LENGTH_PENALTY = 0.5


@dataclass(frozen=True)
class KeywordIndex:
    """The documents with `terms[i]`, and its weight in each, lie from `starts[i]` to `starts[i + 1]`."""

    terms: Terms
    starts: NDArray[np.uint32]
    documents: NDArray[np.int32]
    weights: NDArray[np.float32]
    size: int

    @classmethod
    def build(cls, texts: Sequence[Terms]) -> "KeywordIndex":
        lengths = np.array([len(text) for text in texts], dtype=np.int64)
        occurrences = np.concatenate([np.empty(0, np.uint32), *texts]).astype(np.uint64) << np.uint64(32)
        occurrences |= np.repeat(np.arange(len(texts), dtype=np.uint64), lengths)
        postings, counts = np.unique(occurrences, return_counts=True)
        terms, spread = np.unique((postings >> np.uint64(32)).astype(np.uint32), return_counts=True)
        documents = postings.astype(np.int32)
        relative_lengths = lengths * len(texts) / max(lengths.sum(), 1)
        damping = SATURATION * (1 - LENGTH_PENALTY + LENGTH_PENALTY * relative_lengths)
        weights = np.repeat(_rarity(spread, len(texts)), spread) * counts / (counts + damping[documents])
        starts = np.concatenate([[0], spread.cumsum()]).astype(np.uint32)
        return cls(terms, starts, documents, weights.astype(np.float32), len(texts))

    def scores(self, query: Terms) -> NDArray[np.float32]:
        """Every document's share, from 0 to 1, of the score that a perfect match would get."""
        scores = np.zeros(self.size, np.float32)
        starts, ends = self._spans(np.array(sorted(set(query.tolist())), np.uint32))
        for start, end in zip(starts.tolist(), ends.tolist(), strict=True):
            scores[self.documents[start:end]] += self.weights[start:end]
        return scores / np.float32(_rarity(ends - starts, self.size).sum() or 1)

    def has_all(self, document: int, query: Terms) -> bool:
        starts, ends = self._spans(query)
        return all(document in self.documents[start:end] for start, end in zip(starts, ends, strict=True))

    def spread(self, terms: Terms) -> NDArray[np.uint32]:
        """How many documents have each term."""
        starts, ends = self._spans(terms)
        return ends - starts

    def _spans(self, query: Terms) -> tuple[NDArray[np.uint32], NDArray[np.uint32]]:
        return self.starts[self.terms.searchsorted(query)], self.starts[
            self.terms.searchsorted(query, "right")
        ]

    def to_bytes(self) -> bytes:
        archive = io.BytesIO()
        np.savez(archive, **{field.name: getattr(self, field.name) for field in fields(self)})
        return archive.getvalue()

    @classmethod
    def from_bytes(cls, content: bytes) -> "KeywordIndex":
        arrays = dict(np.load(io.BytesIO(content)))
        return cls(size=int(arrays.pop("size")), **arrays)


def _rarity(spread: NDArray[np.integer], size: int) -> NDArray[np.float64]:
    return np.log1p((size - spread.astype(np.float64) + 0.5) / (spread + 0.5))
