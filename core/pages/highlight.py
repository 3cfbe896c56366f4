"""Code blocks, with colours and marked lines."""

import re
import time
from collections.abc import Iterator
from functools import cache
from html import escape
from itertools import groupby

from pygments import token
from pygments.lexer import Lexer
from pygments.lexers import get_all_lexers, get_lexer_by_name

# Some lexers take quadratic time on odd input. Code past these limits is shown whole, without colours.
MAX_COLOURED_CHARS = 50_000
MAX_COLOURED_LINE = 2_000

_INFO = re.compile(r"(?P<name>[^\[{=]*+)(?:[\[{](?P<lines>[\d\s,-]*+)[\]}])?")
_LINE_RANGE = re.compile(r"(\d{1,6})(?:\s*+-\s*+(\d{1,6}))?")
_LOOSE_NAMES = {"cf": "bash", "git": "bash", "npm": "bash", "terminal": "bash", "yml": "yaml"} | {
    "cmd": "batch",
    "cds": "typescript",
    "gradle": "groovy",
    "jsonc": "json",
}
_CLASSES = {
    token.Comment: "comment",
    token.Keyword: "keyword",
    token.Operator.Word: "keyword",
    token.String: "string",
    token.Number: "number",
    token.Keyword.Constant: "number",
    token.Name.Variable: "number",
    token.Name.Attribute: "number",
    token.Name.Builtin: "name",
    token.Name.Class: "name",
    token.Name.Decorator: "name",
    token.Name.Function: "name",
    token.Name.Tag: "name",
    token.Generic.Heading: "keyword",
    token.Generic.Prompt: "comment",
    token.Generic.Inserted: "string",
    token.Generic.Deleted: "deleted",
}


def code_block(code: str, info: str, deadline: float) -> str:
    """`info` is what follows the fence, such as `yaml[4-9]`. Colours stop at `deadline`, a thread time."""
    found = _INFO.match(info)
    assert found
    name = found["name"].strip()
    if info.startswith("=", found.end()):
        name = name.rpartition(" ")[0]
    code = code.rstrip("\n")
    lines = "".join(_spans(_tokens(code, name, deadline))).split("\n")
    for number in _marked_lines(found["lines"] or "", len(lines)):
        lines[number - 1] = f"<mark>{lines[number - 1]}</mark>"
    text = "\n".join(lines)
    return (
        f'<div class="code-bar"><span>{escape(name)}</span></div><pre tabindex="0"><code>{text}</code></pre>'
    )


def _marked_lines(ranges: str, count: int) -> Iterator[int]:
    reached = 0
    for first, last in sorted(
        (int(first), int(last or first)) for first, last in _LINE_RANGE.findall(ranges)
    ):
        yield from range(max(first, reached + 1), min(last, count) + 1)
        reached = max(reached, last)


def _tokens(code: str, name: str, deadline: float) -> Iterator[tuple[str, str]]:
    """Each piece of the code, and its class."""
    words = (_LOOSE_NAMES.get(word, word) for word in re.split(r"[\s/,:]+", name.lower()))
    alias = next((word for word in words if word in _aliases()), None)
    position = 0
    if alias and len(code) <= MAX_COLOURED_CHARS and max(map(len, code.split("\n"))) <= MAX_COLOURED_LINE:
        for _, kind, text in _lexer(alias).get_tokens_unprocessed(code + "\n"):
            text = text[: len(code) - position]
            # A few lexers drop or reorder text that they do not expect, and learners copy this code.
            if time.thread_time() > deadline or not code.startswith(text, position):
                break
            yield _class_of(kind), text
            position += len(text)
    yield "", code[position:]


def _spans(tokens: Iterator[tuple[str, str]]) -> Iterator[str]:
    """No span crosses a line, so that lines can be marked."""
    for name, run in groupby(tokens, key=lambda piece: piece[0]):
        text = escape("".join(text for _, text in run), quote=False)
        if name:
            text = "\n".join(line and f'<span class="t-{name}">{line}</span>' for line in text.split("\n"))
        yield text


@cache
def _class_of(kind: token._TokenType) -> str:
    return next((_CLASSES[each] for each in reversed(kind.split()) if each in _CLASSES), "")


@cache
def _aliases() -> frozenset[str]:
    """Asking Pygments for an unknown name would scan every installed package for plug-ins."""
    return frozenset(alias for _, aliases, _, _ in get_all_lexers(plugins=False) for alias in aliases)


@cache
def _lexer(alias: str) -> Lexer:
    return get_lexer_by_name(alias)
