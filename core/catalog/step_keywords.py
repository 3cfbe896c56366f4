"""Keyword search over steps, in order of slug and number: single words, phrases, and mended typos."""

from collections.abc import Iterable
from dataclasses import dataclass
from string import ascii_lowercase

import numpy as np
from numpy.typing import NDArray

from core.catalog.database import Connection
from core.catalog.keywords import KeywordIndex
from core.catalog.terms import Terms, pairs, stems, term, terms, words

# A mended word must be in this many steps: a rarer one is likelier a coincidence than what was meant.
COMMON_ENOUGH = 3
MENDABLE_LENGTHS = range(6, 25)
MOST_MENDED_WORDS = 3


@dataclass(frozen=True)
class StepKeywords:
    words: KeywordIndex
    phrases: KeywordIndex

    @classmethod
    def build(cls, connection: Connection) -> "StepKeywords":
        rows = connection.execute("SELECT slug, number, terms FROM steps").fetchall()
        steps = [np.frombuffer(blob, np.uint32) for _, _, blob in sorted(rows)]
        return cls(KeywordIndex.build(steps), KeywordIndex.build([pairs(step) for step in steps]))

    def to_rows(self) -> list[tuple[str, bytes]]:
        return [("words", self.words.to_bytes()), ("phrases", self.phrases.to_bytes())]

    @classmethod
    def from_rows(cls, rows: Iterable[tuple[str, bytes]]) -> "StepKeywords":
        return cls(**{name: KeywordIndex.from_bytes(arrays) for name, arrays in rows})

    def query(self, text: str) -> Terms:
        """The text's terms, with a word that no step has replaced by what was probably meant."""
        found: list[int] = []
        mended = 0
        for word in words(text):
            hashed = terms(word)
            mendable = len(word) in MENDABLE_LENGTHS and word.isalpha() and len(hashed) == 1
            if mendable and mended < MOST_MENDED_WORDS and not self.words.spread(hashed)[0]:
                mended += 1
                found += self._split(word.lower()) or self._respelled(stems(word)[0]) or hashed.tolist()
            else:
                found += hashed.tolist()
        return np.array(found, np.uint32)

    def scores(self, query: Terms) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        return self.words.scores(query), self.phrases.scores(pairs(query))

    def _split(self, word: str) -> list[int]:
        """Two words typed as one, such as "cloudfoundry"."""
        for cut in range(3, len(word) - 1):
            halves = terms(f"{word[:cut]} {word[cut:]}")
            if len(halves) == 2 and self.phrases.spread(pairs(halves))[0] >= COMMON_ENOUGH:
                return list(halves.tolist())
        return []

    def _respelled(self, stem: str) -> list[int]:
        """The commonest stem that is one slip of the finger away. First letters are rarely wrong."""
        cuts = [(stem[:cut], stem[cut:]) for cut in range(1, len(stem) + 1)]
        edits = [head + tail[1:] for head, tail in cuts]
        edits += [head + tail[1:2] + tail[:1] + tail[2:] for head, tail in cuts]
        edits += [
            head + letter + tail[skip:]
            for head, tail in cuts
            for letter in ascii_lowercase
            for skip in (0, 1)
        ]
        candidates = np.array([term(edit) for edit in edits], np.uint32)
        spread = self.words.spread(candidates)
        return [int(candidates[spread.argmax()])] if spread.max() >= COMMON_ENOUGH else []
