"""Finds inline code, in which markup is only text."""

import re

_BACKTICKS = re.compile("`+")


def code_spans(line: str) -> dict[int, int]:
    """For each run of backticks that could open a span, where that span would end."""
    spans = {}
    next_end: dict[int, int] = {}
    for run in reversed(list(_BACKTICKS.finditer(line))):
        start, end = run.span()
        if end - start in next_end and line[start - 1 : start] != "\\":
            spans[start] = next_end[end - start]
        next_end[end - start] = end
    return spans


def mask_code(line: str) -> str:
    """The line with its inline code overwritten, and everything else in place."""
    if "`" not in line:
        return line
    parts = []
    position = 0
    for start, end in reversed(code_spans(line).items()):
        if start >= position:
            parts += [line[position:start], "`" * (end - start)]
            position = end
    return "".join(parts) + line[position:]
