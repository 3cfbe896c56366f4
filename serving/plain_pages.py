"""The server's own few pages. They carry their style and no script, so they work before any catalog does."""

import hashlib
from base64 import b64encode
from pathlib import Path

import jinja2
from fastapi import Request
from fastapi.responses import HTMLResponse
from markdown_it import MarkdownIt
from markupsafe import Markup

_FOLDER = Path(__file__).with_name("templates")
_STYLE = (_FOLDER / "plain.css").read_text()
_STYLE_HASH = b64encode(hashlib.sha256(_STYLE.encode()).digest()).decode()
_POLICY = (
    f"default-src 'none'; style-src 'self' 'sha256-{_STYLE_HASH}'; img-src data:; frame-ancestors 'none'"
)

_code_spans = MarkdownIt("zero").enable("backticks")
_templates = jinja2.Environment(
    loader=jinja2.FileSystemLoader(_FOLDER), autoescape=True, trim_blocks=True, lstrip_blocks=True
)
_templates.filters["with_code"] = lambda text: Markup(_code_spans.renderInline(text))


def plain_page(request: Request, template: str, status: int = 200, **values: object) -> HTMLResponse:
    site_title = request.app.state.services.home.config.site_title
    page = _templates.get_template(template).render(values, style=Markup(_STYLE), site_title=site_title)
    return HTMLResponse(page, status, {"Content-Security-Policy": _POLICY})
