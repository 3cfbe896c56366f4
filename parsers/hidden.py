"""Removes what learners must not see: comments, author notes and `:::qa-only` blocks.

Whatever is opened and never closed is an error. Showing it could leak; hiding it would cut the page short.
"""

import re
from dataclasses import replace

from parsers.code_spans import code_spans, mask_code
from parsers.document import Document
from parsers.limits import MAX_MARGIN
from parsers.report import Unreadable

QA_ONLY = re.compile(r"(?i)(?<!:):{3,}+ *+\{?\.?qa[ _-]?only\b\}?")
_CONTAINER_MARKS = re.compile(r"(?:[\s>]|[-*+](?=\s)|\d{1,9}[.)](?=\s))*+")
_DIRECTIVE = re.compile(r":{3,}+ *+(\S?)")
_CLOSERS = {"<!--": "-->", "%%": "%%", "{/*": "*/}"}
_OPENER = re.compile(r"(?<!\\)(?:<!--|%%)|`+")
_MDX_OPENER = re.compile(r"(?<!\\)(?:<!--|%%|\{/\*)|`+")


def strip_hidden(document: Document, row: int, *, mdx: bool) -> int:
    """Cuts the comments and notes that start on a row, and returns the last row that they reach."""
    first, line = row, document.rows[row] or ""
    if "<!--" not in line and "%%" not in line and not (mdx and "{/*" in line):
        return row
    pieces = []
    position = kept_from = 0
    spans = code_spans(line)
    while found := (_MDX_OPENER if mdx else _OPENER).search(line, position):
        position = spans.get(found.start(), found.end())
        if found[0] not in _CLOSERS or _is_plain_percent(document, row, line, found):
            continue
        pieces.append(line[kept_from : found.start()])
        last, position = _cut(document, row, line, found)
        kept_from = position
        if last != row:
            row, line = last, document.rows[last] or ""
            spans = code_spans(line)
    if pieces:
        document.rows[first : row + 1] = [_rejoined([*pieces, line[kept_from:]]), *[None] * (row - first)]
    return row


def _is_plain_percent(document: Document, row: int, line: str, found: re.Match[str]) -> bool:
    """`100%%` opens no note; nor does `%%time` in documentation that knows nothing of notes."""
    start, ordinary = found.start(), document.format == "markdown"
    if found[0] != "%%" or _CONTAINER_MARKS.fullmatch(line, 0, min(start, MAX_MARGIN)):
        return False
    if not ordinary and not line[start - 1].isdigit():
        return False
    position = found.end()
    while (closer := line.find("%%", position)) < 0:
        row, position = row + 1, 0
        line = (document.rows[row] or "") if row < len(document.rows) else ""
        if not line.strip():
            return True
    return line[closer + 2 : closer + 3].isalpha() or line[closer - 1 : closer] == "`"


def _cut(document: Document, row: int, line: str, opener: re.Match[str]) -> tuple[int, int]:
    """The row and column just past the closing mark."""
    closer = _CLOSERS[opener[0]]
    last, inside = row, []
    # The dashes may be shared, as in `<!-->`.
    start = opener.end() - 2 if closer == "-->" else opener.end()
    while (end := line.find(closer, start)) < 0:
        inside.append(line[start:])
        last, start = last + 1, 0
        if last == len(document.rows):
            raise Unreadable(
                row + 1, f"`{opener[0]}` is never closed; add `{closer}`, or put it in backticks to show it."
            )
        line = document.rows[last] or ""
    if closer == "-->":
        document.comments.append((row, "\n".join([*inside, line[start:end]]).strip("-")))
    return last, end + len(closer)


def _rejoined(pieces: list[str]) -> str | None:
    kept = [pieces[0]]
    after_space = not pieces[0] or pieces[0][-1].isspace()
    for piece in pieces[1:]:
        # A space left in front of an image could push it into indented code.
        if piece := piece.lstrip() if after_space else piece:
            kept.append(piece)
            after_space = piece[-1].isspace()
    line = "".join(kept)
    if not line.strip(" \t>"):
        return None
    return line if pieces[-1].strip() else line.rstrip()


def hide_qa_blocks(document: Document, *, show: bool) -> None:
    """Drops each block, or with `show` turns it into a labelled quote that holds no steps."""
    inside: set[int] = set()
    for start, end in _qa_blocks(document):
        inside.update(range(start, end + 1))
        opening = document.rows[start] or ""
        if not show:
            document.rows[start : end + 1] = ["", *[None] * (end - start)]
            continue
        margin = opening[: len(opening) - len(opening.lstrip())][:MAX_MARGIN]
        label = QA_ONLY.split(opening, maxsplit=1)[1].strip(": ")
        document.rows[start] = f"\n{margin}> **QA only** {label}".rstrip() + f"\n{margin}>"
        for row in range(start + 1, end + 1):
            text = document.rows[row]
            if row == end:
                document.rows[row] = ""
            elif text is not None:
                quoted = (f"{margin}> {line.removeprefix(margin)}".rstrip() for line in text.split("\n"))
                document.rows[row] = "\n".join(quoted)
    if inside:
        document.headings = [
            replace(heading, top_level=False) if heading.row in inside else heading
            for heading in document.headings
            if show or heading.row not in inside
        ]
        document.markers = {row: text for row, text in document.markers.items() if row not in inside}
        document.comments = [(row, text) for row, text in document.comments if row not in inside]


def _qa_blocks(document: Document) -> list[tuple[int, int]]:
    blocks = []
    start = depth = 0
    for row, text in enumerate(document.rows):
        if not text or ":::" not in text or row in document.code:
            continue
        content = _CONTAINER_MARKS.sub("", mask_code(text), count=1).rstrip()
        directive = _DIRECTIVE.match(content)
        self_closing = content.endswith(":::") and bool(content.strip(":"))
        if depth and directive and not self_closing:
            depth += 1 if directive[1] else -1
            if not depth:
                blocks.append((start, row))
        elif not depth and (opener := QA_ONLY.search(content)):
            if opener.start():
                raise Unreadable(row + 1, "`:::qa-only` must start its line; put it in backticks to show it.")
            if self_closing:
                blocks.append((row, row))
            else:
                start, depth = row, 1
    if depth:
        raise Unreadable(start + 1, "`:::qa-only` is never closed; add a `:::` line.")
    return blocks
