"""Mending words that no step has into what was probably meant."""

import re
from collections.abc import Callable
from string import ascii_lowercase

from core.catalog.step_keywords import StepKeywords
from core.catalog.terms import pairs, terms, whole_word_terms

# A mended word must be in this many steps: a rarer one is likelier a coincidence than what was meant.
COMMON_ENOUGH = 3
MOST_ATTEMPTS = 3

_MENDABLE = re.compile(r"\b[A-Za-z][a-z]{5,23}\b")


def mend(text: str, keywords: StepKeywords, is_word: Callable[[str], bool] = lambda word: False) -> str:
    """`is_word` protects real words that the catalog merely lacks."""
    attempts = 0

    def mended(found: re.Match[str]) -> str:
        nonlocal attempts
        word = found[0].lower()
        if attempts == MOST_ATTEMPTS or keywords.words.spread(terms(word)).all() or is_word(word):
            return found[0]
        attempts += 1
        return _split(word, keywords) or _respelled(word, keywords) or found[0]

    return _MENDABLE.sub(mended, text)


def _split(word: str, keywords: StepKeywords) -> str | None:
    """Two words typed as one."""
    splits = [(word[:cut], word[cut:]) for cut in range(3, len(word) - 1)]
    spread = keywords.phrases.spread(
        pairs(whole_word_terms([half for split in splits for half in split]))[::2]
    )
    return " ".join(splits[spread.argmax()]) if spread.max() >= COMMON_ENOUGH else None


def _respelled(word: str, keywords: StepKeywords) -> str | None:
    """The commonest word that is one slip of the finger away. First letters are rarely wrong."""
    cuts = [(word[:cut], word[cut:]) for cut in range(1, len(word) + 1)]
    edits = [head + tail[1:2] + tail[:1] + tail[2:] for head, tail in cuts]
    edits += [head + tail[1:] for head, tail in cuts]
    edits += [
        head + letter + tail[skip:] for head, tail in cuts for letter in ascii_lowercase for skip in (0, 1)
    ]
    spread = keywords.words.spread(whole_word_terms(edits))
    return edits[spread.argmax()] if spread.max() >= COMMON_ENOUGH else None
