"""Rows for a terminal, a spreadsheet or a program. In each, a cell's text stays text."""

import csv
import json
import sys
from collections.abc import Iterable, Sequence

from cli.reporting import printable

Row = Sequence[object]

_FORMULA_STARTS = ("=", "+", "-", "@", "＝", "＋", "－", "＠")


def print_table(header: Sequence[str], rows: Sequence[Row], *, right: Iterable[int] = ()) -> None:
    """`right` gives the positions of the columns to align right."""
    from rich.cells import cell_len

    lines = [[printable(_as_text(cell, "NULL")) for cell in row] for row in (header, *rows)]
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["─" * width for width in widths])
    right = set(right)
    # Rich's own tables wrap or crop cells to fit the terminal, which garbles numbers.
    for line in lines:
        pads = [" " * (width - cell_len(cell)) for cell, width in zip(line, widths, strict=True)]
        cells = [pads[at] + cell if at in right else cell + pads[at] for at, cell in enumerate(line)]
        print("  ".join(cells).rstrip())


def print_csv(header: Sequence[str], rows: Iterable[Row]) -> None:
    writer = csv.writer(sys.stdout)
    writer.writerow(map(csv_cell, header))
    writer.writerows(map(csv_cell, row) for row in rows)


def csv_cell(value: object) -> str:
    text = _as_text(value, "")
    if isinstance(value, str) and (
        text.startswith(("\t", "\r", "\n")) or text.lstrip().startswith(_FORMULA_STARTS)
    ):
        return f"'{text}"
    return text


def print_json_rows(header: Sequence[str], rows: Iterable[Row]) -> None:
    """One array, written row by row."""
    print("[", end="")
    for number, row in enumerate(rows):
        print(",\n" if number else "", json.dumps(dict(zip(header, row, strict=True))), sep="", end="")
    print("]")


def _as_text(value: object, null: str) -> str:
    if value is None:
        return null
    if isinstance(value, float) and 0 < abs(value) < 1e-4:
        from decimal import Decimal

        return f"{Decimal(repr(value)):f}"  # One call's cost would otherwise read 2.5e-05.
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
