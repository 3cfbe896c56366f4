"""What the destination of a link or image stands for."""

import hashlib
import posixpath
import re
import unicodedata
from urllib.parse import unquote

_ABSOLUTE = re.compile(r"[A-Za-z][A-Za-z0-9+.-]*:|//")
_MARKDOWN_SUFFIX = re.compile(r"(?i)\.(?:mdx?|markdown)$")
_SLUG = r"(?P<slug>[\w-]+)"
_TUTORIAL_LINKS = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        rf"(?:\./)?{_SLUG}(?:\.md|\.html)?",
        rf"(?:(?:\.\./)+|/tutorials/)(?:[\w-]+/)*?{_SLUG}(?:/[\w-]+\.md|\.md|\.html|/)?",
        rf"(?:https?://)?developers\.sap\.com/(?:[a-z-]+/)?tutorials/{_SLUG}(?:\.html|/)?",
        rf"(?:https?://)?(?:www\.|go\.)?sap\.com/developer/(?:tutorials|how-tos/\d+/\d+)/{_SLUG}\.html",
    )
]
# Leaves room for the suffixes of generated files within a file name's 255 bytes.
_MAX_SLUG_BYTES = 180


def _without_query(destination: str) -> str:
    return re.split("[?#]", destination.strip(), maxsplit=1)[0]


def local_path(destination: str) -> str | None:
    """The file that a destination names, relative to the page; None if it is not a local file."""
    path = unquote(_without_query(destination)).replace("\\", "/")
    if not path or _ABSOLUTE.match(path):
        return None
    return posixpath.normpath(path)


def tutorial_slug(destination: str) -> str | None:
    """The lower-case slug of the tutorial that a link points at, if it points at one."""
    address = _without_query(destination)
    if len(address) > 500:
        return None
    return next(
        (found["slug"].lower() for link in _TUTORIAL_LINKS if (found := link.fullmatch(address))), None
    )


def page_slug(destination: str, source_path: str) -> str | None:
    """The slug of the ordinary Markdown page that a link in the file at `source_path` points at."""
    path = local_path(destination)
    if path is None or not _MARKDOWN_SUFFIX.search(path):
        return None
    target = posixpath.normpath(posixpath.join(posixpath.dirname(source_path), path))
    return None if target.startswith("../") else slug_of_path(target)


def slug_of_path(source_path: str) -> str:
    """`Guide/First steps.md` becomes `guide-first-steps`, safe as a file name and as a URL segment."""
    stem = unicodedata.normalize("NFC", _MARKDOWN_SUFFIX.sub("", source_path)).lower()
    slug = re.sub(r"(?:[^\w.-]|\.{2,})+", "-", stem).strip("-.")
    if slug and len(slug.encode()) <= _MAX_SLUG_BYTES:
        return slug
    digest = hashlib.sha256(stem.encode(errors="replace")).hexdigest()[:10]
    return f"{slug.encode()[: _MAX_SLUG_BYTES - 11].decode(errors='ignore') or 'page'}-{digest}"
