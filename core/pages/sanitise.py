"""What survives of authors' HTML: plain structure, without any id, class, style, name or data attribute.

The product's own markup passes the sanitiser as numbered `<sw-part>` elements, and is filled in afterwards.
Authors cannot write one, since every tag of theirs that is not listed here becomes text first.
"""

import re
from collections.abc import Container

import nh3

_SELF_ENDING = {"br", "hr", "img", "wbr", "col", "p", "li", "dt", "dd", "tr", "td", "th", "iframe"}
_SHOWN = _SELF_ENDING - {"iframe"} | {
    *("a", "abbr", "b", "cite", "code", "del", "em", "i", "ins", "kbd", "mark", "q", "s", "samp", "small"),
    *("span", "strong", "sub", "sup", "u", "var", "h1", "h2", "h3", "h4", "h5", "h6", "blockquote", "div"),
    *("details", "summary", "figure", "figcaption", "pre", "dl", "ol", "ul"),
    *("table", "caption", "colgroup", "thead", "tbody", "tfoot"),
}
# The sanitiser drops these and keeps their content.
_UNWRAPPED = {"article", "aside", "center", "font", "picture", "section", "tt"}
_KNOWN = _SHOWN | _UNWRAPPED | {"iframe"}

_ANGLE = re.compile(r"<(?:(?P<closing>/?)(?P<name>[A-Za-z][A-Za-z0-9]*+)(?=[\s/>])(?P<rest>[^<>]*+>)?)?")
_CLOSING = re.compile(r"</([A-Za-z][A-Za-z0-9]*+)\s*+>")
_BARE_WORDS = re.compile(r"\s++(?!open\s*+>)\w[^=]*+$")

_CLEANER = nh3.Cleaner(
    tags=_SHOWN | {"sw-part", "embed"},
    attributes={
        "*": set(),
        "a": {"href", "title"},
        "abbr": {"title"},
        "details": {"open"},
        "embed": {"src", "title"},
        "img": {"src", "alt", "title", "width"},
        "ol": {"start", "type"},
        "sw-part": {"n"},
        "td": {"align", "colspan", "rowspan"},
        "th": {"align", "colspan", "rowspan"},
    },
    url_schemes={"http", "https", "mailto", "tel"},
    link_rel=None,
)


def closed_tags(markdown: str) -> set[str]:
    return {name.lower() for name in _CLOSING.findall(markdown)}


def known_tags_only(raw: str, closed: Container[str]) -> str:
    """`<your initials>`, `<table name>` and `<script>` become text. `closed` lists the end tags in use."""

    def keep_or_escape(tag: re.Match[str]) -> str:
        name, rest = (tag["name"] or "").lower(), tag["rest"] or ""
        if name not in _KNOWN or _BARE_WORDS.match(rest) or not (name in closed or name in _SELF_ENDING):
            return "&lt;" + tag[0][1:]
        if name == "iframe":
            # An element without content, so that a frame left open cannot swallow the text after it.
            return "" if tag["closing"] else f"<embed{rest}"
        return tag[0]

    return _ANGLE.sub(keep_or_escape, raw)


def sanitise(html: str) -> str:
    return _CLEANER.clean(html)
