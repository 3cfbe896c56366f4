"""The public pages as a content section for Hugo: a folder per tutorial, holding its page and images."""

import json
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote

import msgspec

from core.catalog.reader import Catalog
from core.catalog.records import Page
from core.errors import StepwiseError
from core.files import write_file
from core.pages.article import page_kind, render_article
from core.pages.targets import image_file

# Lists what an export wrote, which is all that the next may replace or remove. Hugo skips hidden files.
MANIFEST = ".stepwise-export.json"
PAGE_FILE = "index.html"
PUBLIC_MODE = 0o644


def export_pages(catalog: Catalog, folder: Path, tutorial_url: str) -> int:
    """Returns how many files of an earlier export were removed. `tutorial_url` is a pattern over `{slug}`."""

    def locate(kind: str, slug: str) -> str | None:
        if kind != "tutorial" or slug not in catalog.tutorials:
            return None
        return catalog.url(slug) or tutorial_url.replace("{slug}", quote(slug))

    pages = {slug: page for slug in catalog.tutorials if (page := catalog.page(slug))}
    wanted = {f"{slug}/{name}" for slug, page in pages.items() for name in _file_names(page)}
    earlier = _read_manifest(folder)
    if taken := sorted(name for name in wanted - earlier if (folder / name).exists()):
        raise StepwiseError(f"{folder / taken[0]} is not from an export; move it, or choose another folder.")
    folder.mkdir(parents=True, exist_ok=True)
    # Listed before they are written, so that an export that is cut short can be run again.
    _write_manifest(folder, wanted | earlier)
    for slug, page in pages.items():
        (folder / slug).mkdir(exist_ok=True)
        text = f"{_front_matter(page)}\n{render_article(page, locate).html}\n"
        _write(folder / slug / PAGE_FILE, text.encode())
        for target, stored in page.images.items():
            if image := catalog.image(slug, target):
                _write(folder / slug / image_file(stored), image.read_bytes())
    for name in earlier - wanted:
        (folder / name).unlink(missing_ok=True)
        with suppress(OSError):
            (folder / name).parent.rmdir()
    _write_manifest(folder, wanted)
    return len(earlier - wanted)


def _file_names(page: Page) -> Iterator[str]:
    yield PAGE_FILE
    yield from map(image_file, page.images.values())


def _front_matter(page: Page) -> str:
    tutorial = page.tutorial
    fields = {
        "title": tutorial.title,
        "description": tutorial.description,
        "slug": tutorial.slug,
        "tags": tutorial.tags,
        "level": tutorial.level,
        "minutes": tutorial.minutes,
        "stepCount": len(tutorial.steps),
        "pageKind": page_kind(tutorial),
    }
    # YAML, with each value in JSON's notation. Hugo finds the end of JSON front matter by counting braces.
    lines = (
        f"{name}: {json.dumps(value, ensure_ascii=False)}"
        for name, value in fields.items()
        if value is not None
    )
    return "\n".join(["---", *("".join(map(_yaml_character, line)) for line in lines), "---"])


def _yaml_character(character: str) -> str:
    return character if character.isprintable() else f"\\U{ord(character):08x}"


def _write(path: Path, content: bytes) -> None:
    """Unchanged files are left alone, so that a watching site generator rebuilds only what changed."""
    if not path.exists() or path.read_bytes() != content:
        write_file(path, content, PUBLIC_MODE)


def _read_manifest(folder: Path) -> set[str]:
    path = folder / MANIFEST
    try:
        names = msgspec.json.decode(path.read_bytes(), type=set[str]) if path.exists() else set()
    except msgspec.DecodeError as error:
        raise StepwiseError(f"{path} is damaged; restore it, or export to an empty folder.") from error
    return {name for name in names if (folder / name).resolve().parent.parent == folder.resolve()}


def _write_manifest(folder: Path, names: set[str]) -> None:
    _write(folder / MANIFEST, json.dumps(sorted(names), indent=0).encode())
