"""One markdown-it block pass that finds code, headings and markers, and cuts hidden text on the way.

markdown-it tracks lists, quotes and fences. The leaf rules are replaced, because a comment here may start
anywhere and hide anything, and because markers and carelessly indented fences are not CommonMark.
"""

import re
from bisect import bisect_right
from dataclasses import dataclass

from markdown_it import MarkdownIt, rules_block
from markdown_it.rules_block import StateBlock

from parsers.document import Document, Heading
from parsers.fences import FENCE, closes_fence, take_fence
from parsers.hidden import strip_hidden
from parsers.limits import MAX_MARKDOWN_BLOCKS, MAX_MARKDOWN_NESTING
from parsers.markers import MARKER, V1_MARKER
from parsers.records import Format
from parsers.report import Report, Unreadable

_LAZY_QUOTE_ROWS = 10
_HEADING = re.compile(r"(#{1,6})(?:[ \t\u00a0]|$)")
_UNDERLINE = re.compile(r"(?:=+|-+)\s*$")
_TAG = re.compile(r"\s*+<[A-Za-z?]")
_PREFORMATTED = re.compile(r"(?i)<(pre|script|style|textarea)[\s>]")
_MDX_STATEMENT = re.compile(
    r"""import\s+(?:["'{*]|[\w$]+\s*(?:,\s*[{*]|from\s+["']))"""
    r"|export\s+(?:[{*]|default\s|(?:async\s+)?function\s|(?:const|let|var|class)\s+[\w${\[])"
)
_AFTER_MDX = re.compile(r"#{1,6} |<!--|%%|:::|\{/\*|```")
# What shows that indented text is prose gone astray, not code.
_STRAY_PROSE = re.compile(r"!\[[^\[\]]*+\]\(| %% |^\s*+(?:%%|(?:!!!|\?\?\?\+?|===) |:::)")


@dataclass(slots=True)
class _Scan:
    document: Document
    report: Report
    source: list[str]
    mdx: bool
    fence_stops: list[int]


def scan(lines: list[str], skip: int, format: Format, report: Report) -> Document:
    """Reads all but the first `skip` lines, which are front matter."""
    source = [""] * skip + lines[skip:]
    document = Document(format, [*source])
    stops = [row for row, line in enumerate(source) if V1_MARKER.match(line)] if format == "v1" else []
    env = {"scan": _Scan(document, report, source, report.path.lower().endswith(".mdx"), stops)}
    _MARKDOWN.block.parse("\n".join(source) + "\n", _MARKDOWN, env, [])
    return document


def _content(state: StateBlock, row: int) -> str:
    """The row without its indentation and the marks of its containers."""
    return state.src[state.bMarks[row] + state.tShift[row] : state.eMarks[row]]


def _skip(state: StateBlock, rows: range) -> None:
    """Makes rows look blank to markdown-it, whichever containers they cross."""
    for row in rows:
        state.eMarks[row] = 0


def _prose(state: StateBlock, row: int) -> None:
    found: _Scan = state.env["scan"]
    last = strip_hidden(found.document, row, mdx=found.mdx)
    if last != row:
        _skip(state, range(row + 1, last + 1))
    text = found.document.rows[row]
    if text and "[" in text and MARKER.match(text):
        found.document.markers[row] = text


def _guard_size(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    # A list and its item are a level each.
    if state.level > 2 * MAX_MARKDOWN_NESTING:
        raise Unreadable(start + 1, f"Lists and quotes are nested more than {MAX_MARKDOWN_NESTING} deep.")
    # Each block has an opening and a closing token.
    if len(state.tokens) > 2 * MAX_MARKDOWN_BLOCKS:
        raise Unreadable(
            start + 1, f"The file has more than {MAX_MARKDOWN_BLOCKS:,} lists, items and quotes."
        )
    return False


def _quote(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Bounds markdown-it's look-ahead, which would otherwise reread all later rows for each quote."""
    if not rules_block.blockquote(state, start, end, True):
        return False
    if silent:
        return True
    stop, unquoted = start + 1, 0
    while stop < end and unquoted < _LAZY_QUOTE_ROWS and not state.isEmpty(stop):
        unquoted += not _content(state, stop).startswith(">") or state.sCount[stop] < state.blkIndent
        stop += 1
    line_max, state.lineMax = state.lineMax, stop
    rules_block.blockquote(state, start, stop, False)
    state.lineMax = line_max
    return True


def _fence(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    if not state.src.startswith(("```", "~~~"), state.bMarks[start] + state.tShift[start]):
        return False
    found: _Scan = state.env["scan"]
    limit = _fence_limit(found, start, end)
    if not rules_block.fence(state, start, limit, silent):
        return False
    if not silent:
        state.line = take_fence(
            found.document, range(start, state.line), state.tokens[-1].markup, limit, found.report
        )
    return True


def _fence_limit(found: _Scan, start: int, end: int) -> int:
    """v1 markers count even inside a fence, so they end it."""
    following = bisect_right(found.fence_stops, start)
    return min([end, *found.fence_stops[following : following + 1]])


def _indented_fence(state: StateBlock, start: int, end: int) -> int:
    """Takes a fence that is indented too far for CommonMark. Returns the row after it, or `start`."""
    opening = FENCE.match(_content(state, start))
    if not opening:
        return start
    found: _Scan = state.env["scan"]
    row, limit = start + 1, _fence_limit(found, start, end)
    while row < limit and (state.isEmpty(row) or state.sCount[row] >= max(state.blkIndent, 1)):
        row += 1
        if closes_fence(found.source[row - 1], opening[1]):
            break
    return take_fence(found.document, range(start, row), opening[1], limit, found.report)


def _indented(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    if not state.is_code_block(start):
        return False
    found: _Scan = state.env["scan"]
    state.line = _indented_fence(state, start, end)
    if state.line > start:
        return True
    stop = start + 1
    while stop < end and not state.isEmpty(stop) and state.is_code_block(stop):
        if FENCE.match(found.source[stop]):
            break
        stop += 1
    lines = found.source[start:stop]
    before = next((row for row in range(start - 1, -1, -1) if not state.isEmpty(row)), 0)
    continues_code = before in found.document.code and not FENCE.match(found.source[before])
    is_markup = continues_code or any(_TAG.match(line) for line in lines)
    is_note = _content(state, start).startswith("<!--") and not is_markup
    if is_note or any(_STRAY_PROSE.search(line) or MARKER.match(line) for line in lines):
        for row in range(start, stop):
            if not state.isEmpty(row):
                _prose(state, row)
    else:
        found.document.code.update(range(start, stop))
    state.line = stop
    return True


def _heading_or_marker(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    text = _content(state, start)
    heading = None if state.is_code_block(start) else _HEADING.match(text)
    if not heading and not (text.startswith(("[", ":::")) and (text[0] == ":" or MARKER.match(text))):
        return False
    if silent:
        return True
    document: Document = state.env["scan"].document
    margin = len(document.rows[start] or "") - len(text)
    _prose(state, start)
    if heading:
        line = document.rows[start] or ""
        title = line[margin + len(heading[1]) :].strip()
        document.rows[start] = f"{line[:margin]}{heading[1]} {title}"
        unclosed = title.rstrip("#")
        title = unclosed.rstrip() if unclosed[-1:].isspace() else title
        document.headings.append(Heading(start, len(heading[1]), title, state.level == 0))
    state.line = start + 1
    return True


def _verbatim(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Takes an MDX statement, which is dropped, or a `<pre>` element, which holds no headings."""
    found: _Scan = state.env["scan"]
    text, row = _content(state, start), start
    if found.document.format == "markdown" and state.level == 0 and _MDX_STATEMENT.match(text):
        depth = 0
        while row < end and (depth > 0 or not state.isEmpty(row)) and not _AFTER_MDX.match(found.source[row]):
            depth += sum(map(found.source[row].count, "{(")) - sum(map(found.source[row].count, "})"))
            found.document.rows[row] = None
            row += 1
    elif element := _PREFORMATTED.match(text):
        limit = _fence_limit(found, start, end)
        while row < limit and (state.isEmpty(row) or row == start or state.sCount[row] >= state.blkIndent):
            if not state.isEmpty(row):
                _prose(state, row)
            row += 1
            if f"</{element[1].lower()}" in found.source[row - 1].lower():
                break
        else:
            found.report.warn(
                start + 1, f"<{element[1]}> is not closed, so headings after it start no steps."
            )
    state.line = row
    return row > start


def _paragraph(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    terminators = state.md.block.ruler.getRules("paragraph")
    parent, state.parentType = state.parentType, "paragraph"
    _prose(state, start)
    row = start + 1
    while row < state.lineMax and not state.isEmpty(row):
        if state.is_code_block(row):
            if (after := _indented_fence(state, row, end)) > row:
                row = after
                break
        elif state.sCount[row] >= 0:
            if state.level == 0 and _UNDERLINE.match(_content(state, row)):
                _underline(state, start, row)
                row += 1
                break
            if any(ends(state, row, state.lineMax, True) for ends in terminators):
                break
        _prose(state, row)
        row += 1
    state.line, state.parentType = row, parent
    return True


def _underline(state: StateBlock, start: int, row: int) -> None:
    """Rewrites an underlined heading with hashes. In the tutorial formats `---` is always a rule."""
    document: Document = state.env["scan"].document
    level = 1 if _content(state, row)[0] == "=" else 2
    title = " ".join(line.strip() for line in document.rows[start:row] if line)
    if not title or title.startswith("<") or (level == 2 and document.format != "markdown"):
        document.rows[row] = f"\n{document.rows[row]}"
    else:
        document.rows[start : row + 1] = [f"{'#' * level} {title}", *[None] * (row - start)]
        document.headings.append(Heading(start, level, title, True))


def _build() -> MarkdownIt:
    markdown = MarkdownIt("commonmark", {"maxNesting": 2 * MAX_MARKDOWN_NESTING + 10})
    markdown.disable(["reference", "html_block", "lheading"])
    ruler = markdown.block.ruler
    ruler.before("code", "size", _guard_size)
    ruler.at("code", _indented)
    ruler.at("fence", _fence, {"alt": ["paragraph", "blockquote", "list"]})
    ruler.at("blockquote", _quote, {"alt": ["paragraph", "blockquote", "list"]})
    ruler.at("heading", _heading_or_marker, {"alt": ["paragraph", "blockquote"]})
    ruler.at("paragraph", _paragraph)
    ruler.before("paragraph", "verbatim", _verbatim)
    return markdown


_MARKDOWN = _build()
