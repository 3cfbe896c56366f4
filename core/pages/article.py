"""The body of a tutorial's page: its text, steps, mounts and public data."""

import json
from dataclasses import dataclass

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from core.catalog.records import Page
from core.pages.markdown import Prose, title_html
from core.pages.targets import Locate, Targets
from parsers.records import Tutorial


@dataclass(frozen=True)
class Article:
    """`image_origins` are the other sites that its images come from."""

    html: Markup
    image_origins: frozenset[str]


def template_environment(package: str) -> Environment:
    environment = Environment(
        loader=PackageLoader(package),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.filters["title_html"] = title_html
    return environment


_TEMPLATE = template_environment("core.pages").get_template("article.html")


def render_article(page: Page, locate: Locate, image_folder: str = "") -> Article:
    targets = Targets(page, locate, image_folder)
    html = _TEMPLATE.render(
        tutorial=page.tutorial,
        steps=zip(page.tutorial.steps, page.steps, strict=True),
        prose=Prose(targets),
        video=targets.video,
        data=Markup(_script_safe(json.dumps(page.steps, ensure_ascii=False, separators=(",", ":")))),
    )
    # Site generators read `{{` as the start of a shortcode, and browsers read the entity as a brace.
    return Article(Markup(html.replace("{{", "&#123;&#123;")), frozenset(targets.image_origins))


def page_kind(tutorial: Tutorial) -> str:
    """What the chat panel is told the page is."""
    return "devtoberfest" if tutorial.scope == "devtoberfest" else "tutorial"


def _script_safe(text: str) -> str:
    """Both sequences occur only inside JSON's strings, where an escape means the same."""
    return text.replace("<", r"\u003c").replace("{{", r"\u007b\u007b")
