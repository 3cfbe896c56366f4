"""Links as authors really write them: with a space after the brackets, or as a bare address."""

import re
from collections.abc import Iterator

from markdown_it import MarkdownIt
from markdown_it.rules_core import StateCore
from markdown_it.token import Token

from parsers.code_spans import mask_code

_GAP = re.compile(r"(?<=\]) (?=\(https?://)")
_ADDRESS = re.compile(r"""(https?://[\w-]++\.[^\s"'()\[\]]{0,2000}[\w/=])""")


def forgiving_links(markdown: MarkdownIt) -> None:
    markdown.core.ruler.before("inline", "link_gaps", _close_gaps)
    markdown.core.ruler.push("bare_addresses", _link_addresses)


def _close_gaps(state: StateCore) -> None:
    for token in state.tokens:
        if token.type == "inline" and "] (" in token.content:
            gaps = {gap.start() for gap in _GAP.finditer(mask_code(token.content))}
            token.content = "".join(char for place, char in enumerate(token.content) if place not in gaps)


def _link_addresses(state: StateCore) -> None:
    for token in state.tokens:
        # Near such brackets, an address is a pattern to fill in, or is already in a link.
        if token.children and "://" in token.content and not re.search("[<{]", token.content):
            token.children = list(_with_links(token.children))


def _with_links(tokens: list[Token]) -> Iterator[Token]:
    depth = 0
    for token in tokens:
        depth += token.nesting if token.tag == "a" else 0
        if depth or token.type != "text":
            yield token
            continue
        for index, piece in enumerate(_ADDRESS.split(token.content)):
            text = Token("text", "", 0, content=piece)
            if index % 2:
                yield from (Token("link_open", "a", 1, {"href": piece}), text, Token("link_close", "a", -1))
            else:
                yield text
