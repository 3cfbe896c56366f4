"""Tables for the Dagster UI."""

import re
from collections.abc import Iterable, Sequence
from itertools import islice

import dagster as dg

from parsers.records import Problem

PREVIEW_ROWS = 25


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> dg.MetadataValue[str | None]:
    lines = ["| " + " | ".join(map(_as_text, row)) + " |" for row in islice(rows, PREVIEW_ROWS)]
    heading = ["| " + " | ".join(header) + " |", "|" + "---|" * len(header)]
    return dg.MetadataValue.md("\n".join(heading + lines) if lines else "None.")


def problem_table(problems: Iterable[Problem]) -> dg.MetadataValue[str | None]:
    return table(
        ("severity", "file", "line", "message"), ((p.severity, p.path, p.line, p.message) for p in problems)
    )


def _as_text(cell: object) -> str:
    return re.sub(r"[\\`*_\[\]<>|&~]", r"\\\g<0>", " ".join(str(cell).split()))
