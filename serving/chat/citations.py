"""Removes citations of steps that do not exist from text that arrives in fragments."""

import re
from collections.abc import Callable

import regex

# Every repeat is bounded, and so is the text that a partial match holds back.
_SLUG = r"\w[\w./-]{0,199}"
_STEPS = r"#[0-9]{1,20}(?:[-–]#?[0-9]{1,20})?"
_CITATION = regex.compile(rf"\[ ?{_SLUG} {{0,3}}{_STEPS}(?:[,;] ?(?:{_SLUG} ?)?{_STEPS}){{0,7}} ?\]")
_CITED = regex.compile(rf"(?:({_SLUG}) *)?({_STEPS})")
_DESTINATION = regex.compile(r"\([^\s()]{1,300}\)")
_FENCE = re.compile(r"[ \t>]*(?:(?:[-*+]|[0-9]+[.)]) +)?(`{3,}(?!.*`)|~{3,})(.*)")
_BACKTICKS = re.compile("`+")
_LINE_START_CHARACTERS = 200


class CitationFilter:
    """What `feed` and `finish` return is the same text, wherever the fragments were cut."""

    def __init__(self, has_step: Callable[[str, int], bool]) -> None:
        self._has_step = has_step
        self._held = ""
        self._place = _Place()

    def feed(self, fragment: str) -> str:
        return self._release(self._held + fragment, more_may_come=True)

    def finish(self) -> str:
        return self._release(self._held, more_may_come=False)

    def _release(self, text: str, *, more_may_come: bool) -> str:
        released, position = [], 0
        while position < len(text):
            if text[position] != "[":
                end = bracket if (bracket := text.find("[", position)) >= 0 else len(text)
                decided = text[position:end], end
            elif (at_bracket := self._decide(text, position, more_may_come)) is None:
                break
            else:
                decided = at_bracket
            piece, position = decided
            self._place.advance(piece)
            released.append(piece)
        self._held = text[position:]
        return "".join(released)

    def _decide(self, text: str, start: int, more_may_come: bool) -> tuple[str, int] | None:
        """What to show for the bracket at `start` and where to go on, or None until more has arrived."""
        citation = None if self._place.fence else _CITATION.match(text, start, partial=more_may_come)
        if citation is None:
            return "[", start + 1
        if citation.partial:
            return None
        cited = _cited_steps(citation[0])
        real = [(slug, number) for slug, number in cited if self._has_step(slug, number)]
        if real == cited:
            return citation[0], citation.end()
        link = _DESTINATION.match(text, citation.end(), partial=more_may_come)
        if link and link.partial:
            return None
        # `[issue #12](…)` and `a[i #1]` have a citation's shape, but name nothing like a tutorial.
        if (link or self._place.in_code_span) and not any(self._is_like_slug(slug) for slug, _ in cited):
            return citation[0], citation.end()
        # Closing the gap here would join its two sides into new markup, or into a new citation.
        gap = "…" if self._place.in_brackets or self._place.in_code_span else ""
        return " ".join(f"[{slug} #{number}]" for slug, number in real) or gap, (link or citation).end()

    def _is_like_slug(self, name: str) -> bool:
        return ("-" in name and "/" not in name) or self._has_step(name, 0)


def _cited_steps(citation: str) -> list[tuple[str, int]]:
    """Models also write `[git-basics #2, #4]` and `[git-basics #2-4]`."""
    steps, slug = [], ""
    for named, numbers in _CITED.findall(citation):
        slug = named.lower() or slug
        steps += [(slug, int(number)) for number in re.findall("[0-9]+", numbers)]
    return steps


class _Place:
    """Where in its Markdown the released text has got to."""

    def __init__(self) -> None:
        self.fence = ""
        self._start_line()

    def advance(self, text: str) -> None:
        *whole_lines, rest = text.split("\n")
        for line in whole_lines:
            self._extend_line(line)
            self._end_line()
        self._extend_line(rest)

    def _start_line(self) -> None:
        self.in_code_span = self.in_brackets = self._after_backtick = False
        self._line_start = ""

    def _extend_line(self, text: str) -> None:
        if not text:
            return
        self._line_start += text[: _LINE_START_CHARACTERS - len(self._line_start)]
        runs = len(_BACKTICKS.findall(text.lstrip("`") if self._after_backtick else text))
        self.in_code_span ^= runs % 2 == 1
        self._after_backtick = text[-1] == "`"
        if "[" in text or "]" in text:
            self.in_brackets = text.rfind("[") > text.rfind("]")

    def _end_line(self) -> None:
        if found := _FENCE.match(self._line_start):
            marker, language = found.groups()
            if not self.fence:
                self.fence = marker
            elif marker.startswith(self.fence) and not language.strip():
                self.fence = ""
        self._start_line()
