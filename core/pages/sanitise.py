"""What survives of authors' HTML: plain structure, without any id, class, style, name or data attribute.

The product's own markup passes the sanitiser as numbered `<sw-part>` elements, and is filled in afterwards.
Authors cannot write one, since every tag of theirs that is not listed here becomes text first.
"""

import re

import nh3

# In one step. Parsing HTML takes time that grows with the square of its nesting, so more tags are text.
MAX_RAW_TAGS = 5_000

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


class RawHtml:
    """Filters the raw HTML of one piece of Markdown, in which it looks for the end tags."""

    def __init__(self, markdown: str) -> None:
        self._usable = _SELF_ENDING | _KNOWN.intersection(map(str.lower, _CLOSING.findall(markdown)))
        self._tags_left = MAX_RAW_TAGS

    def known_tags_only(self, raw: str) -> str:
        """`<your initials>`, `<table name>`, a `<code>` that never ends and `<script>` become text."""
        return _ANGLE.sub(self._keep_or_escape, raw)

    def _keep_or_escape(self, tag: re.Match[str]) -> str:
        name, rest = (tag["name"] or "").lower(), tag["rest"] or ""
        if name not in self._usable or _BARE_WORDS.match(rest) or not self._tags_left:
            return "&lt;" + tag[0][1:]
        self._tags_left -= 1
        if name == "iframe":
            # An element without content, so that a frame left open cannot swallow the text after it.
            return "" if tag["closing"] else f"<embed{rest}"
        return tag[0]


def sanitise(html: str) -> str:
    return _CLEANER.clean(html)
