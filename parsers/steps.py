"""Divides a document into steps: by accordion markers in v1, by headings otherwise."""

import re
from bisect import bisect_left
from dataclasses import dataclass, field

from parsers import markers
from parsers.branches import BranchBlock, branch_point, find_branch_blocks, read_skip
from parsers.document import Document
from parsers.inline import clean_title
from parsers.limits import MAX_STEPS
from parsers.records import Step
from parsers.report import Report, Unreadable

_LABEL_AND_TITLE = re.compile(r"\s*+\[(.*?)\] ?\(")


@dataclass(slots=True)
class Span:
    """A step's opening row, and the row at which the next thing starts."""

    start: int
    stop: int
    title: str
    branches: list[BranchBlock] = field(default_factory=list)


def find_spans(document: Document, report: Report) -> list[Span]:
    """Also blanks the marker lines that are not shown."""
    blocks = find_branch_blocks(document, report)
    if document.format == "v1" and blocks:
        raise Unreadable(blocks[0].rows.start + 1, "Branches need `parser: v2` in the front matter.")
    spans = _accordions(document, report) if document.format == "v1" else _sections(document, blocks)
    if len(spans) > MAX_STEPS:
        raise Unreadable(
            spans[MAX_STEPS].start + 1, f"The file has more than the limit of {MAX_STEPS:,} steps."
        )
    _check_tabs(document, spans, report)
    for row, marker in document.markers.items():
        if document.format != "v1" and markers.ACCORDION_BEGIN.match(marker):
            report.warn(row + 1, "Accordion markers start steps only without `parser: v2`; use a heading.")
        if not (markers.OPTION_BEGIN.match(marker) or markers.OPTION_END.match(marker)):
            document.rows[row] = ""
    return spans


def _accordions(document: Document, report: Report) -> list[Span]:
    """Text between two steps stays with the first of them, where its author put it."""
    spans: list[Span] = []
    is_open = False
    for row, marker in document.markers.items():
        if begin := markers.ACCORDION_BEGIN.match(marker):
            if is_open:
                report.warn(
                    spans[-1].start + 1, "This step has no [ACCORDION-END]; it ends at the next step."
                )
            if spans:
                spans[-1].stop = row
            spans.append(Span(row, len(document.rows), _accordion_title(begin[1], row + 1)))
            is_open = True
        elif markers.ACCORDION_END.match(marker):
            if is_open:
                spans[-1].stop = row
            else:
                report.warn(row + 1, "[ACCORDION-END] closes no step.")
            is_open = False
    if is_open:
        report.warn(spans[-1].start + 1, "This step has no [ACCORDION-END]; it runs to the end of the file.")
    return spans


def _accordion_title(text: str, line: int) -> str:
    found = _LABEL_AND_TITLE.match(text)
    title = text[found.end() :].rstrip().removesuffix("]").rstrip() if found else ""
    if not found or not title.endswith(")"):
        raise Unreadable(
            line, "Write the marker as [ACCORDION-BEGIN [Step 1: ](Title)] on a line of its own."
        )
    return title[:-1].strip() or found[1].strip(": ")


def _sections(document: Document, blocks: list[BranchBlock]) -> list[Span]:
    level = 3 if document.format == "v2" else 2
    in_branch = {row for block in blocks for row in block.rows}
    headings = [h for h in document.headings if h.level == level and h.top_level and h.row not in in_branch]
    starts = [heading.row for heading in headings]
    stops = [*starts[1:], len(document.rows)]
    spans = [Span(heading.row, stop, heading.text) for heading, stop in zip(headings, stops, strict=False)]
    for block in blocks:
        steps_before = bisect_left(starts, block.rows.start)
        if not steps_before:
            raise Unreadable(block.rows.start + 1, "A branch belongs to the step before it, and none is.")
        spans[steps_before - 1].branches.append(block)
    return spans


def _check_tabs(document: Document, spans: list[Span], report: Report) -> None:
    starts = {span.start for span in spans} | {len(document.rows)}
    opened = None
    for row in sorted(document.markers.keys() | starts):
        marker = document.markers.get(row, "")
        begins = markers.OPTION_BEGIN.match(marker)
        if markers.OPTION_END.match(marker):
            if opened is None:
                report.warn(row + 1, "[OPTION END] closes no tab.")
            opened = None
        elif begins or row in starts:
            if opened is not None:
                report.warn(opened + 1, "This tab has no [OPTION END] within its step.")
            opened = row if begins else None


def build_steps(document: Document, spans: list[Span], anchors: dict[int, str], report: Report) -> list[Step]:
    steps = []
    comment_rows = [row for row, _ in document.comments]
    for number, span in enumerate(spans, 1):
        rows = range(span.start + 1, span.stop)
        first, last = (
            (span.branches[0].rows.start, span.branches[-1].rows.stop) if span.branches else (span.stop,) * 2
        )
        comments = document.comments[bisect_left(comment_rows, span.start) : bisect_left(comment_rows, first)]
        placed = (markers.VALIDATE.match(document.markers[row]) for row in rows if row in document.markers)
        steps.append(
            Step(
                number=number,
                title=clean_title(span.title, span.start + 1) or f"Step {number}",
                body=document.markdown(range(rows.start, first), range(last, rows.stop)),
                line=span.start + 1,
                anchor=anchors.get(span.start, ""),
                question_markers=tuple(dict.fromkeys(int(marker[1]) for marker in placed if marker)),
                branch_point=branch_point(document, span.branches, report) if span.branches else None,
                skip=read_skip(comments, report),
            )
        )
    return steps
