"""The rules that need no model."""

import re
import unicodedata

from core.grading.matching import Remaining, search_within_bounds
from parsers.patterns import PatternError, compile_pattern


async def follows_rule(rule: str, reference: str, answer: str) -> bool:
    """A search that runs out of time is no match. Raises PatternError if a `regex` reference is invalid."""
    if rule != "regex":
        return follows_literal_rule(rule, reference, answer)

    def search(remaining: Remaining) -> bool:
        pattern = compile_pattern(reference)
        return bool(pattern.search(_tidy(answer), timeout=remaining(), concurrent=True))

    return bool(await search_within_bounds(search))


def is_usable(rule: str, reference: str) -> bool:
    """Ingest refuses a pattern that does not compile, but a published spec can hold one."""
    try:
        return rule != "regex" or bool(compile_pattern(reference))
    except PatternError:
        return False


def follows_literal_rule(rule: str, reference: str, answer: str) -> bool:
    """Every rule but `regex` holds plain text, whatever its name says."""
    reference, answer = _tidy(reference), _tidy(answer)
    match rule:
        case "single-choice" | "exact-match-precise":
            return answer == reference
        case "multiple-choice":
            return _choices(answer) == _choices(reference)
        case "regex-begins-with":
            return answer.startswith(reference)
        case "regex-substring":
            return reference in answer
        case "regex-with-id-exact-match":
            return answer.casefold() == reference.casefold()
    return _squeezed(answer) == _squeezed(reference)


def trimmed(text: str) -> str:
    """Without the white space around it, and the byte-order mark that a paste can bring."""
    return text.replace("\ufeff", "").strip()


def _tidy(text: str) -> str:
    """Keyboards differ in how they send a line end or an accent, and the learner cannot see it."""
    return unicodedata.normalize("NFC", re.sub(r"\r\n?", "\n", trimmed(text)))


def _choices(text: str) -> set[str]:
    return {line.strip() for line in text.split("\n")} - {""}


def _squeezed(text: str) -> str:
    return "".join(text.casefold().split())
