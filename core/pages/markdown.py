"""A tutorial's Markdown as sanitised HTML."""

import re
import time
from collections.abc import Sequence
from html import escape, unescape
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.renderer import RendererHTML
from markdown_it.token import Token
from markupsafe import Markup

from core.pages.blocks import tutorial_blocks
from core.pages.highlight import code_block
from core.pages.inline import forgiving_links
from core.pages.sanitise import RawHtml, sanitise
from core.pages.targets import Targets
from parsers.limits import MAX_MARKDOWN_NESTING

# A hundred times what a long tutorial needs.
COLOURING_SECONDS = 2.0

# The sanitiser writes each tag in exactly this form, and escapes any other `<` outside attributes.
_CLEAN_TAG = re.compile(r'<(/?[a-z][a-z0-9-]*+)((?: [a-z-]++="[^"]*+")*+)>')
_CLEAN_ATTRIBUTE = re.compile(r' ([a-z-]++)="([^"]*+)"')
_EMPTY_PARAGRAPH = re.compile(r"<p>\s*+</p>")
_COMPONENT = re.compile(r"</?[A-Z]")
_STYLE_SHEET = re.compile(r"(?is)\s*+<style[\s>].*</style>\s*+")
_WARNINGS = frozenset({"warning", "caution", "danger", "important", "attention", "failure", "error", "bug"})
_REPLACED_TAGS = {
    "/sw-part": "</div>",
    "pre": '<pre tabindex="0">',
    "table": '<div class="table-frame" tabindex="0"><table>',
    "/table": "</table></div>",
    # The page's title is its only first-level heading.
    "h1": "<h2>",
    "/h1": "</h2>",
}

_MARKDOWN = (
    MarkdownIt("commonmark", {"maxNesting": 2 * MAX_MARKDOWN_NESTING + 10, "xhtmlOut": False})
    .enable(["table", "strikethrough"])
    .disable("lheading")
    .use(tutorial_blocks)
    .use(forgiving_links)
)
_TITLES = MarkdownIt("zero").enable(["backticks", "emphasis", "escape"])


def title_html(title: str) -> Markup:
    """Titles may hold code and emphasis, and nothing else."""
    return Markup(_TITLES.renderInline(title) if re.search(r"[`*\\]", title) else escape(title))


class Prose:
    """Renders the pieces of one page."""

    def __init__(self, targets: Targets) -> None:
        self._targets = targets
        self._deadline = time.thread_time() + COLOURING_SECONDS

    def __call__(self, markdown: str) -> Markup:
        page = self._targets.page
        tokens = _MARKDOWN.parse(markdown, {"is_tutorial": page.tutorial.format != "markdown"})
        is_mdx = page.source_path.lower().endswith(".mdx")
        writer = _Writer(RawHtml(markdown), self._deadline, is_mdx)
        clean = sanitise(writer.render(tokens, _MARKDOWN.options, {}))
        return Markup(
            _CLEAN_TAG.sub(lambda tag: self._finish(tag, writer.parts), _EMPTY_PARAGRAPH.sub("", clean))
        )

    def _finish(self, tag: re.Match[str], parts: list[str]) -> str:
        if tag[1] not in ("sw-part", "img", "embed", "a"):
            return _REPLACED_TAGS.get(tag[1], tag[0])
        attributes = {name: unescape(value) for name, value in _CLEAN_ATTRIBUTE.findall(tag[2])}
        match tag[1]:
            case "sw-part":
                return parts[int(attributes["n"])]
            case "img":
                return self._targets.image(attributes)
            case "embed":
                return self._targets.video(attributes.get("src", ""), attributes.get("title", ""))
        if not (address := self._targets.link(attributes.get("href", "").strip())):
            return "<a>"
        title = f' title="{escape(attributes["title"])}"' if "title" in attributes else ""
        relation = "" if address.startswith(("/", "#")) else ' rel="noopener noreferrer"'
        return f'<a href="{escape(address)}"{title}{relation}>'


class _Writer(RendererHTML):
    """Each of its `parts` opens a `<div>` of the product's own."""

    def __init__(self, raw_html: RawHtml, deadline: float, is_mdx: bool) -> None:
        super().__init__()
        self._raw_html, self._deadline, self._is_mdx = raw_html, deadline, is_mdx
        self.parts: list[str] = []
        rules: dict[str, Any] = {
            "tabs_open": self._tabs,
            "tab_open": self._tab,
            "callout_open": self._callout,
            **dict.fromkeys(("tabs_close", "tab_close", "callout_close"), self._close),
            **dict.fromkeys(("fence", "code_block"), self._code),
            **dict.fromkeys(("html_inline", "html_block"), self._raw),
            **dict.fromkeys(("td_open", "th_open"), self._cell),
        }
        self.rules |= rules

    def _open(self, html: str) -> str:
        self.parts.append(html)
        return f'<sw-part n="{len(self.parts) - 1}">'

    def _close(self, *_: Any) -> str:
        return "</sw-part>"

    def _tabs(self, *_: Any) -> str:
        return self._open('<div class="tabs">')

    def _tab(self, tokens: Sequence[Token], index: int, *_: Any) -> str:
        label = title_html(tokens[index].info or "Option")
        return self._open(f'<div class="tab"><p class="tab-label">{label}</p>')

    def _callout(self, tokens: Sequence[Token], index: int, *_: Any) -> str:
        kind, title = tokens[index].info, tokens[index].content
        classes = "callout callout-warning" if kind in _WARNINGS else "callout"
        return self._open(
            f'<div class="{classes}"><p><strong>{title_html(title or kind.title())}</strong></p>'
        )

    def _code(self, tokens: Sequence[Token], index: int, *_: Any) -> str:
        token = tokens[index]
        code = "".join(token.meta.get("parts", token.content))
        block = code_block(code, token.info.strip(), self._deadline)
        return self._open(f'<div class="code-block">{block}') + self._close()

    def _raw(self, tokens: Sequence[Token], index: int, *_: Any) -> str:
        raw = tokens[index].content
        if _STYLE_SHEET.fullmatch(raw) or (self._is_mdx and _COMPONENT.match(raw)):
            return ""
        return self._raw_html.known_tags_only(raw)

    def _cell(self, tokens: Sequence[Token], index: int, *_: Any) -> str:
        """Inline styles are forbidden, so alignment goes in an attribute."""
        side = str(tokens[index].attrGet("style") or "").partition(":")[2]
        return f'<{tokens[index].tag} align="{side}">' if side else f"<{tokens[index].tag}>"
