"""Text to keyword terms. A term is a 32-bit hash, so no vocabulary is stored or rebuilt."""

import re
import threading
import unicodedata
import zlib
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray
from Stemmer import Stemmer

from core.english import STOP_WORDS

Terms = NDArray[np.uint32]

# Scripts that are written without spaces are matched one character at a time, and so by pairs too.
_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"[{_UNSPACED}]|[^\W{_UNSPACED}]{{1,64}}(?:\+\+|#(?!\w))?")
_WORD_PART = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+")
_stemmer = Stemmer("english", 0)
_stemming = threading.Lock()


def words(text: str) -> list[str]:
    return _WORD.findall(unicodedata.normalize("NFC", text))


@lru_cache(maxsize=200_000)
def stems(word: str) -> tuple[str, ...]:
    """A word's stem, then those of its parts if it is an identifier such as `getUserById`."""
    parts = _WORD_PART.findall(word) if word.isascii() else []
    forms = [form.lower() for form in ([word, *parts] if len(parts) > 1 else [word])]
    with _stemming:
        return tuple(_stemmer.stemWord(form) for form in forms if form not in STOP_WORDS)


@lru_cache(maxsize=200_000)
def _hashes(word: str) -> tuple[int, ...]:
    return tuple(map(_hash, stems(word)))


def _hash(stem: str) -> int:
    return zlib.crc32(stem.encode())


def whole_word_terms(lower_case_words: list[str]) -> Terms:
    """Exactly one term for each word, and nothing cached: for trying out many guesses."""
    with _stemming:
        return np.array([_hash(stem) for stem in _stemmer.stemWords(lower_case_words)], np.uint32)


def terms(text: str) -> Terms:
    return np.array([hashed for word in words(text) for hashed in _hashes(word)], dtype=np.uint32)


def pairs(sequence: Terms) -> Terms:
    """One term for each two neighbours, so that phrases count."""
    return sequence[:-1] * np.uint32(0x9E3779B1) + sequence[1:]
