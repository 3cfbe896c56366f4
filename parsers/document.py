"""A Markdown file as rows of text, with what is known about each. Row 0 is line 1."""

import re
from dataclasses import dataclass, field

from parsers.limits import MAX_FILE_BYTES
from parsers.records import Format
from parsers.report import Unreadable

_BRACKETED = re.compile(r"\[([^\[\]]++)\]")
_RULE = re.compile(r" {0,3}([-*_])(?: *+\1){2,}+\s*+$")


@dataclass(frozen=True, slots=True)
class Heading:
    row: int
    level: int
    text: str
    top_level: bool


@dataclass(frozen=True, slots=True)
class Definition:
    """A `[label]: destination` line."""

    destination: str
    source: str


@dataclass(slots=True)
class Document:
    """`rows` shrink to what learners see; a row that is wholly gone is None."""

    format: Format
    rows: list[str | None]
    code: set[int] = field(default_factory=set)
    headings: list[Heading] = field(default_factory=list)
    markers: dict[int, str] = field(default_factory=dict)
    comments: list[tuple[int, str]] = field(default_factory=list)
    definitions: dict[str, Definition] = field(default_factory=dict)
    copied_chars: int = 0
    split_fences: int = 0

    def markdown(self, *parts: range) -> str:
        """The rows as Markdown that renders on its own."""
        kept: list[str] = []
        for part in parts:
            for row in part:
                text = self.rows[row]
                if text is None:
                    continue
                if row in self.code:
                    kept.append(text)
                elif text.strip():
                    # Two spaces break the line; one means nothing, and should not count as a change.
                    kept.append(text if text.endswith("  ") else text.rstrip())
                elif kept and kept[-1]:
                    kept.append("")
            if kept and kept[-1]:
                kept.append("")
        body = "\n".join(_without_outer_rules(kept)).rstrip()
        return "\n\n".join([body, *self._definitions_used(parts)])

    def _definitions_used(self, parts: tuple[range, ...]) -> list[str]:
        if not self.definitions:
            return []
        text = "\n".join(self.rows[row] or "" for part in parts for row in part if row not in self.code)
        labels = dict.fromkeys(fold_label(label) for label in _BRACKETED.findall(text))
        used = [self.definitions[label].source for label in labels if label in self.definitions]
        self.copied_chars += sum(map(len, used))
        if self.copied_chars > MAX_FILE_BYTES:
            raise Unreadable(
                parts[0].start + 1, f"Link definitions expand past {MAX_FILE_BYTES:,} characters."
            )
        return used


def fold_label(label: str) -> str:
    return " ".join(label.split()).casefold()


def _without_outer_rules(lines: list[str]) -> list[str]:
    """Authors rule off their steps, which the reader does anyway."""
    start, end = 0, len(lines)
    while start < end and (not lines[start].strip() or _RULE.match(lines[start])):
        start += 1
    while start < end and (
        not lines[end - 1].strip() or (_RULE.match(lines[end - 1]) and not lines[end - 2])
    ):
        end -= 1
    return lines[start:end]
