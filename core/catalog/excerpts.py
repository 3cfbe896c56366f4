"""Choosing what to show of a step that matched."""

import re
from collections.abc import Sequence

from core.catalog.plain_text import plain

EXCERPT_SIZE = 600
PASSAGE_SIZE = 2_400

_FENCE_LINE = re.compile(r"^[ \t>]*(?:[-*+] +|\d+[.)] +)?(?:```+[^`\n]*|~~~.*)$", re.MULTILINE)


def overlap(text: str, stems: Sequence[str]) -> int:
    lowered = text.lower()
    return sum(stem in lowered for stem in stems)


def excerpt(passage: str, stems: Sequence[str]) -> str:
    """Plain text: the passage from its start, unless a later part has more of the question's words."""
    # Every second part is code, where `*` and `|` are not markup.
    parts = (part if place % 2 else plain(part) for place, part in enumerate(_FENCE_LINE.split(passage)))
    text = " ".join(" ".join(parts).split())
    if len(text) <= EXCERPT_SIZE:
        return text
    room = EXCERPT_SIZE - len("……")
    starts = [
        0,
        *(text.find(" ", near) + 1 for near in range(room // 3, len(text) - 2 * room // 3, room // 3)),
    ]
    start = max(starts, key=lambda start: overlap(text[start : start + room], stems))
    window = text[start : start + room]
    if start + room < len(text):
        window = (window.rpartition(" ")[0] or window) + "…"
    return f"…{window}" if start else window


def with_neighbours(chunks: Sequence[str], best: int) -> str:
    """The best chunk and as much of the step around it as fits."""
    first = last = best
    size = len(chunks[best])
    for neighbour in (best + 1, best - 1, best + 2, best - 2):
        adjacent = neighbour in (first - 1, last + 1) and 0 <= neighbour < len(chunks)
        if adjacent and size + len(chunks[neighbour]) <= PASSAGE_SIZE:
            first, last, size = min(first, neighbour), max(last, neighbour), size + len(chunks[neighbour])
    return "\n".join(chunks[first : last + 1])
