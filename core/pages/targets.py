"""Where a tutorial's links, images and videos lead."""

import posixpath
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from urllib.parse import quote

from markupsafe import Markup

from core.catalog.records import Page
from parsers.links import local_path, page_slug, tutorial_slug

_COLLECTION = re.compile(r"(?i)(?:https?://developers\.sap\.com/)?(group|mission)\.([\w-]+)(?:\.html)?")
_WEB = re.compile(r"(?i)(?:https?:)?//(?P<host>[a-z0-9.-]++(?::\d++)?)(?P<rest>[/?#].*)?")
_YOUTUBE = re.compile(
    r"(?i)(?:https?:)?//(?:youtu\.be/|(?:www\.|m\.)?youtube(?:-nocookie)?\.com/(?:embed/|watch\?v=))"
    r"(?P<id>[\w-]{1,64}+)(?:[?&#].*)?",
    re.ASCII,
)
_PLAYER_OPTION = re.compile(r"[?&](start=\d++|end=\d++|list=[\w-]++)", re.ASCII)
PLAYER_ORIGIN = "https://www.youtube-nocookie.com"

# The address of a tutorial, group or mission, by kind and slug; None if it is not published.
Locate = Callable[[str, str], str | None]


def reader_path(kind: str, slug: str) -> str:
    return f"/{kind}s/{quote(slug)}/"


def image_file(stored_name: str) -> str:
    """The name under which a stored image lies beside its page."""
    return posixpath.basename(stored_name)


@dataclass
class Targets:
    """`image_folder` ends in a slash, or is empty. `image_origins` gathers the sites that images are on."""

    page: Page
    locate: Locate
    image_folder: str = ""
    image_origins: set[str] = field(default_factory=set)

    def link(self, destination: str) -> str | None:
        """None for a link to a file or tutorial that is not published, which could only lead to an error."""
        if address := self._published(destination):
            return address
        if destination.startswith("www."):
            return f"https://{destination}"
        return destination if destination.startswith("/") or not local_path(destination) else None

    def _published(self, destination: str) -> str | None:
        if collection := _COLLECTION.fullmatch(destination):
            return self.locate(collection[1].lower(), collection[2].lower())
        slugs = [tutorial_slug(destination)]
        if self.page.tutorial.format == "markdown" and (path := local_path(destination)):
            names = (destination, *(quote(path) + ending for ending in (".md", "/index.md", "/README.md")))
            slugs = [*(page_slug(name, self.page.source_path) for name in names), *slugs]
        address = next(filter(None, (self.locate("tutorial", slug) for slug in slugs if slug)), None)
        return address and address + "".join(destination.partition("#")[1:])

    def image(self, attributes: dict[str, str]) -> Markup:
        source, alt = attributes.get("src", ""), attributes.get("alt", "")
        if stored := self.page.images.get(local_path(source) or ""):
            address = self.image_folder + image_file(stored)
        elif web := _WEB.fullmatch(source):
            self.image_origins.add(f"https://{web['host'].lower()}")
            address = f"https://{web['host']}{web['rest'] or ''}"
        else:
            name = alt.strip() or posixpath.basename(local_path(source) or "")
            return Markup('<span class="missing-image">Image not available{}</span>').format(
                name and f": {name}"
            )
        extras = Markup().join(
            Markup(' {}="{}"').format(name, attributes[name])
            for name in ("title", "width")
            if name in attributes
        )
        return Markup('<img src="{}" alt="{}"{} loading="lazy" referrerpolicy="no-referrer">').format(
            address, alt, extras
        )

    def video(self, address: str, title: str = "") -> Markup:
        """YouTube plays in the page, without its cookies. Any other site gets a link, never a frame."""
        if not (video := _YOUTUBE.fullmatch(address)):
            link = Markup('<a href="{0}" rel="noopener noreferrer">{1}</a>').format(address, title or address)
            return link if _WEB.fullmatch(address) else Markup()
        options = "&".join(_PLAYER_OPTION.findall(address))
        return Markup(
            '<iframe class="video" src="{}/embed/{}{}" title="{}" loading="lazy" allowfullscreen'
            ' referrerpolicy="strict-origin-when-cross-origin"'
            ' sandbox="allow-scripts allow-same-origin allow-popups allow-presentation"></iframe>'
        ).format(PLAYER_ORIGIN, video["id"], options and f"?{options}", title or "Video")
