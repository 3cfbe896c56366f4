"""The frame that every parser runs in: text is normalised and bounded, and problems are collected."""

from collections.abc import Callable, Iterable
from difflib import get_close_matches
from typing import Literal, TypeVar

from parsers.limits import MAX_FILE_BYTES, MAX_LINES, MAX_PROBLEMS
from parsers.records import Problem

T = TypeVar("T")


class Unreadable(Exception):
    """An error after which the rest of the file cannot be understood."""

    def __init__(self, line: int, message: str) -> None:
        super().__init__(message)
        self.line = line


class Report:
    def __init__(self, path: str) -> None:
        self.path = path
        self.failed = False
        self._found: dict[str, list[Problem]] = {"error": [], "warning": []}

    def error(self, line: int, message: str) -> None:
        self.failed = True
        self._add("error", line, message)
        if len(self._found["error"]) == MAX_PROBLEMS - 1:
            raise Unreadable(line, "The file has too many errors to read further.")

    def warn(self, line: int, message: str) -> None:
        self._add("warning", line, message)

    def _add(self, severity: Literal["error", "warning"], line: int, message: str) -> None:
        if len(self._found[severity]) < MAX_PROBLEMS:
            self._found[severity].append(
                Problem(path=self.path, line=line, severity=severity, message=message)
            )

    @property
    def problems(self) -> list[Problem]:
        return sorted(self._found["error"] + self._found["warning"], key=lambda problem: problem.line)


def run(read: Callable[[list[str], Report], T], text: str, path: str) -> tuple[T | None, list[Problem]]:
    """What `read` makes of the text's lines, or None if there was an error."""
    report = Report(path)
    try:
        result = read(split_lines(text), report)
    except Unreadable as fault:
        report._add("error", fault.line, str(fault))
        return None, report.problems
    return None if report.failed else result, report.problems


def split_lines(text: str) -> list[str]:
    if len(text) > MAX_FILE_BYTES or len(text.encode()) > MAX_FILE_BYTES:
        raise Unreadable(1, f"The file is larger than the limit of {MAX_FILE_BYTES:,} bytes.")
    if "\0" in text:
        raise Unreadable(1, "The file holds NUL characters; save it as UTF-8 text.")
    # Files that were joined together carry a byte-order mark at the start of later lines too.
    text = text.replace("\r\n", "\n").replace("\r", "\n").replace("\n\ufeff", "\n")
    lines = text.removeprefix("\ufeff").removesuffix("\n").split("\n")
    if len(lines) > MAX_LINES:
        raise Unreadable(1, f"The file is longer than the limit of {MAX_LINES:,} lines.")
    return lines


def closest(word: str, known: Iterable[str], cutoff: float = 0.75) -> str | None:
    """The known name that `word` probably misspells."""
    names = {name.lower(): name for name in known}
    matches = get_close_matches(word[:60].lower(), names, n=1, cutoff=cutoff)
    return names[matches[0]] if matches else None


def suggestion(word: str, known: Iterable[str]) -> str:
    """A sentence to add to a message. It never repeats `word`, which may be secret."""
    name = closest(word, known)
    return f" Did you mean {name}?" if name else ""
