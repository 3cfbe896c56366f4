"""The block rules that tutorials need beyond CommonMark: tabs, callouts and forgiven indentation."""

import re
from bisect import bisect_right
from collections.abc import Iterator

from markdown_it import MarkdownIt, rules_block
from markdown_it.rules_block import StateBlock

from parsers.fences import FENCE, closes_fence
from parsers.markers import OPTION_BEGIN, OPTION_END

_CALLOUT = re.compile(r"(?P<mark>:{3,}+|!!!(?= )|\?\?\?\+?(?= )) *+(?P<kind>[A-Za-z-]++)(?P<title>.*)")
_PROSE = re.compile(r"!\[[^\[\]]*+\]\(|^(?:!!! |\?\?\?\+? |:::)|^<iframe\s")
# A quote, table, bullet, bold text or sentence. Tutorials fence their code, so there these are slips too.
_TUTORIAL_PROSE = re.compile(
    r">[ A-Z]|\| .*\|.*\w|[-*] (?:\S++ ){3}|.*?\*\*\w[^*]*+\*\*|[`A-Z](?:[^\s=;{}]++ ){4}.*[.:]\s*+$"
)
_TABLE_RULER = re.compile(r"\|(?: *+:?-++:? *+\|)++")
_VERBATIM = re.compile(r"(?i)<(?:pre|style)[\s>]")


def tutorial_blocks(markdown: MarkdownIt) -> None:
    """Parse with `is_tutorial` in the environment: false for ordinary documentation."""
    ruler = markdown.block.ruler
    interrupts = ["paragraph", "reference", "blockquote"]
    ruler.before("table", "tab", _tab, {"alt": interrupts})
    ruler.before("table", "callout", _callout, {"alt": interrupts})
    ruler.at("table", _table, {"alt": ["paragraph", "reference"]})
    ruler.at("code", _indented)
    ruler.at("html_block", _verbatim, {"alt": interrupts})
    ruler.at("paragraph", _paragraph)


def _text(state: StateBlock, row: int) -> str:
    return state.src[state.bMarks[row] + state.tShift[row] : state.eMarks[row]]


def _is_tab_marker(text: str) -> bool:
    return text.startswith("[") and bool(OPTION_BEGIN.match(text) or OPTION_END.match(text))


def _outside_fences(state: StateBlock, start: int, end: int) -> Iterator[tuple[int, str]]:
    mark = None
    for row in range(start, end):
        text = _text(state, row)
        if mark:
            mark = None if closes_fence(text, mark) else mark
        elif fence := FENCE.match(text):
            mark = fence[1]
        else:
            yield row, text


def _read_as_blocks(state: StateBlock, start: int, stop: int) -> None:
    """Reads the rows as a document of their own, however far they are indented."""
    outer = state.blkIndent, state.lineMax, state.listIndent
    indents = (state.sCount[row] for row in range(start, stop) if not state.isEmpty(row))
    state.blkIndent, state.lineMax, state.listIndent = min(indents, default=0), stop, -1
    state.md.block.tokenize(state, start, stop)
    state.blkIndent, state.lineMax, state.listIndent = outer
    state.line = stop


def _tab(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """A tab runs to its end marker whatever the indentation, so it may lie in a list or hold one."""
    if not _is_tab_marker(text := _text(state, start)):
        return False
    if silent:
        return True
    state.line = start + 1
    if begin := OPTION_BEGIN.match(text):
        stop = next(
            (row for row, line in _outside_fences(state, start + 1, end) if _is_tab_marker(line)), end
        )
        if state.tokens and state.tokens[-1].type == "tabs_close":
            state.tokens.pop()
            state.level += 1
        else:
            state.push("tabs_open", "", 1)
        state.push("tab_open", "", 1).info = begin[1]
        _read_as_blocks(state, start + 1, stop)
        state.push("tab_close", "", -1)
        state.push("tabs_close", "", -1)
        if stop < end and OPTION_END.match(_text(state, stop)):
            state.line += 1
    return True


def _callout(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Docusaurus closes its `:::note` with colons; MkDocs indents what belongs to its `!!! note`."""
    found = _CALLOUT.match(_text(state, start))
    if not found or state.is_code_block(start) or found["title"].rstrip().endswith(":::"):
        return False
    if silent:
        return True
    fenced = found["mark"].startswith(":")
    if fenced:
        closers = (
            row for row, text in _outside_fences(state, start + 1, end) if text.rstrip() == found["mark"]
        )
        stop = next(closers, end)
    else:
        stop = _end_of_indent(state, start, end, state.sCount[start] + 1)
    opening = state.push("callout_open", "", 1)
    opening.info, opening.content = found["kind"].lower(), found["title"].strip(' "[]')
    _read_as_blocks(state, start + 1, stop)
    state.push("callout_close", "", -1)
    state.line = min(stop + fenced, end)
    return True


def _end_of_indent(state: StateBlock, start: int, end: int, indent: int) -> int:
    rows = range(start + 1, end)
    return next((row for row in rows if not state.isEmpty(row) and state.sCount[row] < indent), end)


def _indented(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Indented text is code only if it holds no fence, image or marker, as the parser has it."""
    if not state.is_code_block(start):
        return False
    if fence := FENCE.match(_text(state, start)):
        if _text(state, start).startswith(fence[1]):
            _indented_fence(state, start, end, fence[1])
        else:
            _read_as_blocks(state, start, _end_of_indent(state, start, end, state.sCount[start]))
        return True
    stop = start + 1
    while stop < end and not state.isEmpty(stop) and state.is_code_block(stop):
        if FENCE.match(_text(state, stop)) or _is_tab_marker(_text(state, stop)):
            break
        stop += 1
    last = state.tokens[-1] if state.tokens else None
    if not (last and last.type == "code_block" and last.map and state.skipEmptyLines(last.map[1]) == start):
        last = None
    slipped = state.env["is_tutorial"] and not last and _TUTORIAL_PROSE.match(_text(state, start)[:1000])
    if slipped or any(_PROSE.search(_text(state, row)) for row in range(start, stop)):
        whole = _CALLOUT.match(_text(state, start))
        _read_as_blocks(
            state, start, _end_of_indent(state, start, end, state.sCount[start]) if whole else stop
        )
        return True
    if last and last.map:
        last.meta["parts"].append(state.getLines(last.map[1], stop, state.blkIndent + 4, True))
        last.map[1] = stop
    else:
        code = state.push("code_block", "code", 0)
        code.map, code.meta = (
            [start, stop],
            {"parts": [state.getLines(start, stop, state.blkIndent + 4, True)]},
        )
    state.line = stop
    return True


def _indented_fence(state: StateBlock, start: int, end: int, mark: str) -> None:
    row, closed = start + 1, False
    while row < end and (state.isEmpty(row) or state.sCount[row] >= max(state.blkIndent, 1)):
        if closed := closes_fence(_text(state, row), mark):
            break
        row += 1
    fence = state.push("fence", "code", 0)
    fence.info = _text(state, start).removeprefix(mark)
    fence.content = state.getLines(start + 1, row, state.sCount[start], True)
    state.line = row + closed


def _table(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """A ruler with more columns than the header is cut to fit, or the table would show as text."""
    if start + 1 < end and (ruler := _TABLE_RULER.fullmatch(_text(state, start + 1).rstrip())):
        header = _text(state, start).rstrip()
        if header.startswith("|") and header.endswith("|"):
            kept = "|".join(ruler[0].split("|")[: header.count("|")])
            state.eMarks[start + 1] = state.bMarks[start + 1] + state.tShift[start + 1] + len(kept) + 1
    return rules_block.table(state, start, end, silent)


def _verbatim(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Other HTML is read as part of a paragraph, so that the Markdown next to it still works."""
    return bool(_VERBATIM.match(_text(state, start))) and rules_block.html_block(state, start, end, silent)


def _paragraph(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """A fence or marker ends a paragraph even when it is indented too far."""
    if "breaks" not in state.env:
        texts = enumerate(state.src.split("\n"))
        state.env["breaks"] = [
            row for row, text in texts if FENCE.match(text) or _is_tab_marker(text.lstrip())
        ]
    breaks, outer = state.env["breaks"], state.lineMax
    following = bisect_right(breaks, start)
    state.lineMax = min([outer, *breaks[following : following + 1]])
    rules_block.paragraph(state, start, end, silent)
    state.lineMax = outer
    return True
