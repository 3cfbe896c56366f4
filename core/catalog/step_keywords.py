"""Keyword search over steps, in order of slug and number: single words and phrases."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from core.catalog.database import Connection
from core.catalog.keywords import KeywordIndex
from core.catalog.terms import pairs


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
