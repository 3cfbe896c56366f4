"""Links, images and titles within a document's prose."""

import html
import re
from collections.abc import Iterator

from parsers.code_spans import mask_code
from parsers.document import Definition, Document, fold_label
from parsers.limits import MAX_TITLE_CHARS
from parsers.links import local_path
from parsers.records import Reference
from parsers.report import Unreadable

_TEXT = r"\[(?P<text>(?:[^\[\]\\]|\\.|\[[^\[\]]*+\])*+)\]"
_TARGET = r"\((?P<target>(?:[^()]|\([^()]*+\))*+)\)"
_USE = rf"{_TEXT}(?:{_TARGET}|\[(?P<label>[^\[\]]*+)\])?"
_INLINE_IMAGE = re.compile(rf"(?<!\\)(?P<extra>(?<![\w!])!)?!{_TEXT}{_TARGET}")
_INLINE_LINK = re.compile(rf"(?<!\\)(?P<image>!?){_TEXT}{_TARGET}")


def _tag(name: str, attribute: str) -> str:
    return rf"""(?i:<{name}(?=\s)[^<>]*?\s{attribute}\s*+=\s*+(?P<value>"[^"<>]*+"|'[^'<>]*+'|[^\s<>]++))"""


_IMAGE = re.compile(rf"!(?<!\\!){_USE}|{_tag('img', 'src')}")
_LINK = re.compile(rf"(?<![\\!]){_USE}|{_tag('a', 'href')}|<(?P<address>https?://[^\s<>]++)>")
_TITLE = re.compile(r"""(?<=\S)\s++(?:"[^"]*+"|'[^']*+')$""")
_DEFINITION = re.compile(
    r""" {0,3}\[(?!\^)([^\[\]]++)\]:[ \t]*+(<[^<>]*+>|\S++)(\s++(?:"[^"]*+"|'[^']*+'|\([^()]*+\)))?\s*+$"""
)
_ENTITY = re.compile(r"&#?\w{1,32};")


def decode_entities(text: str) -> str:
    """Only complete ones: `R&D` and `?a=1&copy=2` stay as they are."""
    return _ENTITY.sub(lambda entity: html.unescape(entity[0]), text)


def clean_title(text: str, line: int) -> str:
    if len(text) > MAX_TITLE_CHARS:
        raise Unreadable(line, f"This title is longer than the limit of {MAX_TITLE_CHARS:,} characters.")
    for link in reversed(list(_INLINE_LINK.finditer(mask_code(text)))):
        shown = "" if link["image"] else text[link.start("text") : link.end("text")]
        text = text[: link.start()] + _INLINE_LINK.sub("", shown) + text[link.end() :]
    return " ".join(decode_entities(text).split())


def _split_target(target: str) -> tuple[str, str]:
    """The destination, and the title after it."""
    target = target.strip()
    title = _TITLE.search(target)
    destination = target[: title.start()] if title else target
    if destination.startswith("<") and destination.endswith(">"):
        destination = destination[1:-1]
    return re.sub(r"\\([()])", r"\1", destination), title[0] if title else ""


def repair_images(document: Document) -> None:
    """Rewrites the images that CommonMark would show as text or resolve wrongly."""
    for row, line in enumerate(document.rows):
        if not line or "![" not in line or row in document.code:
            continue
        parts, position = [], 0
        for image in _INLINE_IMAGE.finditer(mask_code(line)):
            target = line[image.start("target") : image.end("target")]
            destination, title = _split_target(target)
            if " " in destination or "\\" in destination:
                target = destination.replace("\\", "/").replace(" ", "%20") + title
            parts += [
                line[position : image.start()],
                f"![{line[image.start('text') : image.end('text')]}]({target})",
            ]
            position = image.end()
        document.rows[row] = "".join(parts) + line[position:]


def lift_definitions(document: Document) -> None:
    """Takes link definitions out, so that each step can be given those it uses."""
    may_start = True
    for row, line in enumerate(document.rows):
        found = _DEFINITION.match(line) if may_start and line and row not in document.code else None
        if found:
            definition = Definition(_split_target(found[2])[0], found[0].strip())
            document.definitions.setdefault(fold_label(found[1]), definition)
            document.rows[row] = None
        elif line is not None:
            may_start = not line.strip() or line[0] == "#" or row in document.code or row in document.markers


def _destinations(pattern: re.Pattern[str], document: Document, rows: list[int]) -> Iterator[tuple[str, int]]:
    lines = ("" if row in document.code else mask_code(document.rows[row] or "") for row in rows)
    text = "\n".join(line.replace("\n", " ") for line in lines)
    index = position = 0
    unused = dict(document.definitions)
    for found in pattern.finditer(text):
        index += text.count("\n", position, found.start())
        position = found.start()
        if found["target"] is not None:
            yield decode_entities(_split_target(found["target"])[0]), rows[index] + 1
        elif found["text"] is None:
            yield decode_entities((found["value"] or found["address"]).strip("\"'")), rows[index] + 1
        elif definition := unused.pop(fold_label(found["label"] or found["text"]), None):
            yield decode_entities(definition.destination), rows[index] + 1


def links_in(document: Document, rows: range) -> Iterator[tuple[str, int]]:
    """The destination and line of each link."""
    return _destinations(_LINK, document, list(rows))


def local_images(document: Document) -> tuple[Reference, ...]:
    # An image may run over a few lines, so the rows that follow a start are read too.
    starts = (
        row for row, line in enumerate(document.rows) if line and ("![" in line or "<img" in line.lower())
    )
    rows: list[int] = []
    for row in starts:
        if not rows or row > rows[-1]:
            rows.append(row)
            while row + 1 < len(document.rows) and document.rows[row] != "":
                row += 1
                rows.append(row)
    found = _destinations(_IMAGE, document, rows)
    return first_references((local_path(destination), line) for destination, line in found)


def first_references(targets: Iterator[tuple[str | None, int]]) -> tuple[Reference, ...]:
    lines: dict[str, int] = {}
    for target, line in targets:
        if target:
            lines.setdefault(target, line)
    return tuple(Reference(target=target, line=line) for target, line in lines.items())
