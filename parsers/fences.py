"""Settles where a code fence ends, mending the two slips after which CommonMark swaps code and prose."""

import re

from parsers.document import Document
from parsers.hidden import QA_ONLY
from parsers.limits import MAX_MARGIN, MAX_SPLIT_FENCES
from parsers.markers import MARKER
from parsers.report import Report, Unreadable

FENCE = re.compile(r"[\s>]*+(?:(?:[-*+]|\d{1,9}[.)]) ++)?(`{3,}+(?!.*`)|~{3,}+)")


def closes_fence(line: str, mark: str) -> bool:
    text = line.lstrip(" \t>").rstrip()
    return text.startswith(mark) and not text.strip(mark[0])


def take_fence(document: Document, rows: range, mark: str, limit: int, report: Report) -> int:
    """Records as code the fence that CommonMark reads on `rows`, and returns the row after its real end."""
    stop = rows.stop
    margin = (document.rows[rows.start] or "").partition(mark)[0]
    closed = len(rows) > 1 and closes_fence(document.rows[stop - 1] or "", mark)
    # A fence that lacks its own closing mark borrows that of the next, whose opening it then contains.
    opening = margin + mark
    if not closed or any(_opens_fence(document.rows[row] or "", opening) for row in rows[1:-1]):
        mended = _split_attached_closer(document, rows, mark, margin)
        if not mended and not closed:
            mended = _indent_to_closer(document, rows, mark, margin, limit)
        if mended:
            stop = mended
        else:
            _report_unclosed(document, rows, report)
    document.code.update(range(rows.start, stop))
    return stop


def _opens_fence(line: str, opening: str) -> bool:
    return line.startswith(opening) and line[len(opening) : len(opening) + 1].isalpha()


def _split_attached_closer(document: Document, rows: range, mark: str, margin: str) -> int | None:
    """Mends a fence whose closing mark was typed at the end of its last line of code."""
    for row in rows[1:]:
        code, found, rest = (document.rows[row] or "").partition(mark)
        if found:
            if rest.strip() or not code.strip(" \t>") or margin.strip():
                return None
            document.split_fences += 1
            if document.split_fences > MAX_SPLIT_FENCES:
                raise Unreadable(
                    row + 1, "Too many fences end in mid-line; put each closing mark on its own line."
                )
            document.rows[row] = f"{code}\n{margin}{mark}"
            return row + 1
    return None


def _indent_to_closer(document: Document, rows: range, mark: str, margin: str, limit: int) -> int | None:
    """Mends a fence in a list whose code was pasted without the list's indentation."""
    if not margin.isspace() or len(margin) > MAX_MARGIN:
        return None
    for row in range(rows.stop, limit):
        line = document.rows[row] or ""
        if FENCE.match(line) or line.startswith("### ") or MARKER.match(line) or _opens_hidden_text(line):
            break
    else:
        return None
    if not closes_fence(line, mark) or line.rstrip() not in (margin + mark, mark):
        return None
    # An unindented mark could as well open the next fence, unless the code runs right up to it.
    if not line.startswith(margin) and not (document.rows[row - 1] or "").strip():
        return None
    # Code that is outdented from its first line moves as a whole, so that it keeps its shape.
    for inside in range(rows.start + 1, row):
        if (text := document.rows[inside]) and (len(rows) == 1 or not text.startswith(margin)):
            document.rows[inside] = margin + (text if len(rows) == 1 else text.lstrip())
    document.rows[row] = margin + mark
    return row + 1


def _opens_hidden_text(line: str) -> bool:
    return bool(QA_ONLY.search(line)) or line.lstrip().startswith("%%")


def _report_unclosed(document: Document, rows: range, report: Report) -> None:
    line = rows.start + 1
    for row in rows:
        if _opens_hidden_text(document.rows[row] or ""):
            raise Unreadable(line, f"This unclosed code fence would show the hidden text on line {row + 1}.")
    report.warn(line, "This code fence is not closed; check its last line and its indentation.")
