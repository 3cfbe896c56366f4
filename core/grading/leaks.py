"""The leak guard: whatever a model writes, a learner is not shown the reference."""

import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import accumulate, combinations

import anyio
import regex

from core.grading.matching import Remaining, search_within_bounds
from parsers.patterns import PatternError, compile_pattern

REDACTED = "[redacted]"
RUN = 30

_INVISIBLE = regex.compile(r"[\p{Default_Ignorable_Code_Point}\p{Cf}\p{Cc}--\s]", regex.VERSION1)
_MARKS = regex.compile(r"[\p{M}--\p{Default_Ignorable_Code_Point}]+", regex.VERSION1)
# In scripts that put no space between words, a word may start at any character.
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}"
_WORD = regex.compile(rf"[\p{{L}}\p{{N}}--[{_UNSPACED}\p{{DI}}]]+|[\p{{L}}\p{{N}}--\p{{DI}}]", regex.VERSION1)
_PATTERN_SYNTAX = regex.compile(r"\\[A-Za-z]|\(\?[A-Za-z:=!<-]*|\{[\d,]+\}")
_ANCHOR = regex.compile(r"\\[AZ]|[$^]|(?P<kept>\\.|\[(?:\\.|[^\\\]])*+\])", regex.DOTALL)


class Folded:
    """A text without its case, accents, spacing and invisible characters."""

    def __init__(self, text: str) -> None:
        # Decomposing can bring out capitals, and folding them can bring out marks.
        folded = unicodedata.normalize("NFKD", unicodedata.normalize("NFKD", text).casefold())
        self._text = _MARKS.sub("", folded)
        self.words: list[str] = _WORD.findall(self._text)
        self.letters = "".join(self.words)

    @cached_property
    def punctuated(self) -> str:
        return "".join(_INVISIBLE.sub("", self._text).split())

    @cached_property
    def runs(self) -> set[str]:
        return {self.letters[start : start + RUN] for start in range(len(self.letters) - RUN + 1)}

    def has_words(self, letters: str) -> bool:
        """Whether whole words spell `letters`, however they are divided."""
        start = self.letters.find(letters)
        while start >= 0:
            if {start, start + len(letters)} <= self._word_edges:
                return True
            start = self.letters.find(letters, start + 1)
        return False

    @cached_property
    def _word_edges(self) -> set[int]:
        return set(accumulate(map(len, self.words), initial=0))


@dataclass(frozen=True)
class Secrets:
    """`texts` and whatever `pattern` matches are secret, except for what `public` already shows."""

    texts: tuple[str, ...]
    public: str
    pattern: str | None = None

    async def redact(self, feedback: Sequence[str]) -> tuple[str, ...]:
        """Replace each string that leaks, alone or when read together with others."""
        leaking: set[int] = set()
        for group in _readings(len(feedback)):
            if leaking.isdisjoint(group) and await self.leak_in(" ".join(feedback[at] for at in group)):
                leaking.update(group)
        return tuple(REDACTED if at in leaking else text for at, text in enumerate(feedback))

    async def leak_in(self, text: str) -> bool:
        if await anyio.to_thread.run_sync(self.quoted_in, text):
            return True
        if self.pattern is None:
            return False
        # A search that runs out of time has not shown the text to be safe.
        return await search_within_bounds(lambda remaining: self._matched_in(text, remaining)) is not False

    def quoted_in(self, text: str) -> bool:
        folded = Folded(text)
        return any(self._shows(folded, secret) for secret in self._folded)

    def _shows(self, text: Folded, secret: Folded) -> bool:
        if len(secret.letters) >= RUN:
            return not (text.runs & secret.runs) <= self._public.runs
        if secret.letters and not self._public.has_words(secret.letters):
            return text.has_words(secret.letters)
        # With no letters of its own to hide, as in `||` or `ms$`, the punctuation is the answer.
        return secret.punctuated in text.punctuated and secret.punctuated not in self._public.punctuated

    def _matched_in(self, text: str, remaining: Remaining) -> bool:
        patterns = _lenient(self.pattern or "")
        for spelling in _spellings(text):
            for pattern in patterns:
                for found in pattern.finditer(spelling, timeout=remaining(), concurrent=True):
                    remaining()
                    if not self._is_public(Folded(found[0])):
                        return True
        return False

    def _is_public(self, text: Folded) -> bool:
        if text.letters:
            return text.letters in self._public.letters
        return text.punctuated in self._public.punctuated

    @cached_property
    def _folded(self) -> list[Folded]:
        spelled_out = [_PATTERN_SYNTAX.sub(" ", self.pattern)] if self.pattern else []
        worded = [folded for folded in map(Folded, spelled_out) if len(folded.letters) > 2]
        return [*map(Folded, self.texts), *worded]

    @cached_property
    def _public(self) -> Folded:
        return Folded(self.public)


def _readings(count: int) -> Iterator[Sequence[int]]:
    """Each string alone, each pair either way round, then each longer stretch. The fewest come first."""
    yield from ((at,) for at in range(count))
    for pair in combinations(range(count), 2):
        yield from (pair, pair[::-1])
    for length in range(3, count + 1):
        yield from (range(start, start + length) for start in range(count - length + 1))


def _spellings(text: str) -> set[str]:
    """A pattern cannot be folded, so the text is offered to it in several forms."""
    visible, folded = unicodedata.normalize("NFKC", _INVISIBLE.sub("", text)), Folded(text)
    unquoted = regex.sub(r"[`*\"'“”‘’]", "", visible)
    spaced = (" ".join(each.split()) for each in (visible, unquoted))
    return {text, *spaced, " ".join(folded.words), folded.punctuated, folded.letters}


@lru_cache(maxsize=256)
def _lenient(java_pattern: str) -> list[regex.Pattern[str]]:
    """The pattern without regard to case, and again with its anchors content with the edge of a word."""
    try:
        strict = compile_pattern(java_pattern).pattern
    except PatternError:
        return []
    loose = _ANCHOR.sub(lambda found: found["kept"] or r"(?:(?<!\w)|(?!\w))", strict)
    patterns = []
    for source in {strict, loose}:
        try:
            patterns.append(regex.compile(source, regex.VERSION1 | regex.IGNORECASE))
        except regex.error:  # An anchor sign inside a nested class was none; the strict form still stands.
            continue
    return patterns
