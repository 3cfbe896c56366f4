"""Rendered tutorials, kept for the next reader."""

import threading
from collections import OrderedDict

from core.catalog.reader import Catalog
from core.catalog.records import Page
from core.pages.article import Article, render_article
from core.pages.targets import reader_path

# Room for over a thousand tutorials of the usual length.
MAX_CACHED_CHARS = 32_000_000


class Articles:
    """Keyed by version, so that it holds no catalog open. What was read longest ago leaves first."""

    def __init__(self, max_chars: int = MAX_CACHED_CHARS) -> None:
        self._articles: OrderedDict[tuple[str, str], Article] = OrderedDict()
        self._room = max_chars
        self._lock = threading.Lock()

    def get(self, catalog: Catalog, page: Page) -> Article:
        """Blocks while it renders."""

        def locate(kind: str, slug: str) -> str | None:
            is_published = (
                slug in catalog.tutorials if kind == "tutorial" else (kind, slug) in catalog.collections
            )
            return reader_path(kind, slug) if is_published else None

        key = catalog.version, page.tutorial.slug
        with self._lock:
            if article := self._articles.get(key):
                self._articles.move_to_end(key)
                return article
        article = render_article(page, locate, reader_path("tutorial", page.tutorial.slug))
        with self._lock:
            if self._articles.setdefault(key, article) is article:
                self._room -= len(article.html)
            while self._room < 0:
                self._room += len(self._articles.popitem(last=False)[1].html)
        return article
