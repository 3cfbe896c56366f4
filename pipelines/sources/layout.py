"""Which of a source's files are tutorials, quizzes, collections and events."""

import posixpath
import re
from collections import defaultdict
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from typing import Literal

from parsers.links import slug_of_path
from parsers.tutorial import is_draft
from pipelines.sources.fetch import Fetched
from pipelines.sources.tree import MARKDOWN_SUFFIXES

ListingKind = Literal["group", "mission", "event"]

QUIZ_NAME = "rules.vr"
EVENT_PATHS = ("events/devtoberfest.yaml", "events/devtoberfest.yml")
COLLECTION_FOLDERS: dict[str, ListingKind] = {"groups": "group", "missions": "mission"}

_TUTORIAL_MARK = re.compile(rb"(?m)^(?:parser:\W*+v[12]\b|primary_tag:|\[ACCORDION-BEGIN)")
_ABOUT_THE_REPOSITORY = re.compile(
    r"(?i)(?:^|/)(?:readme|contributing|licen[cs]e|changelog|security|code_of_conduct)\.\w+$"
)


@dataclass
class Layout:
    """Paths are keys of the source's tree. A slug with several paths is a clash.

    Quizzes are keyed by slug and then by lower-case folder, since namesakes each have their own.
    """

    ordinary: bool
    tutorials: list[tuple[str, str]] = field(default_factory=list)
    quizzes: dict[str, dict[str, str]] = field(default_factory=lambda: defaultdict(dict))
    listings: list[tuple[ListingKind, str]] = field(default_factory=list)
    skipped: dict[str, str] = field(default_factory=dict)

    def quiz_beside(self, slug: str, page: str) -> str | None:
        return self.quizzes.get(slug, {}).get(posixpath.dirname(page).lower())

    def skip(self, slug: str, page: str, reason: str) -> None:
        self.skipped[page] = reason
        self.quizzes.get(slug, {}).pop(posixpath.dirname(page).lower(), None)


def read_layout(fetched: Fetched) -> Layout:
    source, tree = fetched.source, fetched.tree
    paths = sorted([*tree.texts, *tree.refused])
    prefix = _tutorials_prefix(fetched, paths)
    layout = Layout(ordinary=prefix is None, skipped=dict(tree.skipped))
    pages = []
    for path in paths:
        folder, name = posixpath.split(path.lower())
        if name.endswith(MARKDOWN_SUFFIXES):
            pages.append(path)
        elif name == QUIZ_NAME and prefix is not None:
            layout.quizzes[_folder_slug(fetched, posixpath.dirname(path))][folder] = path
        elif name.endswith(f".{QUIZ_NAME}") and prefix is None:
            layout.quizzes[slug_of_path(path[: -len(QUIZ_NAME)] + "md")][folder] = path
        elif name.endswith(".vr"):
            layout.skipped[path] = f"a quiz is named {'<page>.' if prefix is None else ''}{QUIZ_NAME}"
        elif folder in COLLECTION_FOLDERS and name.endswith((".yaml", ".yml")):
            layout.listings.append((COLLECTION_FOLDERS[folder], path))
        elif path.lower() in EVENT_PATHS:
            layout.listings.append(("event", path))
    if source.twin_of:
        return Layout(layout.ordinary, quizzes=layout.quizzes)
    if prefix is None:
        _add_pages(layout, fetched, pages)
    else:
        _add_tutorial_folders(layout, fetched, [path for path in pages if path.lower().startswith(prefix)])
        outside = (path for path in _content_pages(pages) if not path.lower().startswith(prefix))
        layout.skipped |= dict.fromkeys(outside, "outside tutorials/, and the format is not markdown")
    for slug, path in layout.tutorials:
        if (source.include and not _matches(path, source.include)) or _matches(path, source.exclude):
            layout.skip(slug, path, "left out by the source's patterns")
    layout.tutorials = [(slug, path) for slug, path in layout.tutorials if path not in layout.skipped]
    return layout


def _tutorials_prefix(fetched: Fetched, paths: list[str]) -> str | None:
    """Where tutorial folders lie below the root, or None for ordinary documentation."""
    stated = fetched.source.format
    if stated == "markdown":
        return None
    below = [path for path in paths if path.lower().startswith("tutorials/") and path.count("/") > 1]
    if below and (stated == "tutorials" or _are_tutorials(fetched, below, paths)):
        return "tutorials/"
    # Authors also point at tutorials/ itself, or at the one tutorial that they are writing.
    inside = "tutorials" in fetched.tree.root.parts and _are_tutorials(fetched, paths, paths)
    return "" if inside or stated == "tutorials" else None


def _are_tutorials(fetched: Fetched, candidates: list[str], paths: list[str]) -> bool:
    """A documentation site may have a tutorials/ folder too, as one section among others."""
    if any(posixpath.basename(path).lower() == QUIZ_NAME for path in candidates):
        return True
    if any(
        _has_tutorial_mark(fetched, path) for path in candidates if path.lower().endswith(MARKDOWN_SUFFIXES)
    ):
        return True
    return 2 * sum(_is_namesake(fetched, path) for path in candidates) > len(_content_pages(paths))


def _has_tutorial_mark(fetched: Fetched, path: str) -> bool:
    return bool(_TUTORIAL_MARK.search(fetched.tree.texts.get(path, b"")))


def _content_pages(paths: list[str]) -> list[str]:
    pages = (path for path in paths if path.lower().endswith(MARKDOWN_SUFFIXES))
    return [path for path in pages if not _ABOUT_THE_REPOSITORY.search(path)]


def _add_pages(layout: Layout, fetched: Fetched, pages: list[str]) -> None:
    for path in pages:
        if is_draft(fetched.tree.texts.get(path, b"").decode("utf-8-sig", "replace")):
            layout.skip(slug_of_path(path), path, "draft")
        else:
            layout.tutorials.append((slug_of_path(path), path))


def _add_tutorial_folders(layout: Layout, fetched: Fetched, pages: list[str]) -> None:
    by_folder = defaultdict(list)
    for path in pages:
        by_folder[posixpath.dirname(path)].append(path)
    homes = {posixpath.dirname(path) for path in pages if _is_namesake(fetched, path)}
    for folder, paths in by_folder.items():
        slug = _folder_slug(fetched, folder)
        chosen = [path for path in paths if _is_namesake(fetched, path)]
        if not chosen and slug != "tutorials" and not homes.intersection(_ancestors(folder)):
            chosen = _content_pages(paths) or [path for path in paths if _has_tutorial_mark(fetched, path)]
        layout.tutorials += [(slug, path) for path in chosen]
        layout.skipped |= {path: "not a tutorial's own file" for path in paths if path not in chosen}


def _folder_slug(fetched: Fetched, folder: str) -> str:
    return slug_of_path(f"{posixpath.basename(folder) or fetched.tree.root.name}.md")


def _is_namesake(fetched: Fetched, path: str) -> bool:
    folder, name = posixpath.split(path)
    return name.lower().endswith(MARKDOWN_SUFFIXES) and slug_of_path(name) == _folder_slug(fetched, folder)


def _ancestors(folder: str) -> list[str]:
    parts = folder.split("/")
    return ["/".join(parts[:depth]) for depth in range(len(parts))]


def _matches(path: str, patterns: tuple[str, ...]) -> bool:
    """A pattern names a file or a folder; `*` crosses folders, and `**/` may also match nothing."""
    typed = (posixpath.normpath(pattern.lower()).strip("/") for pattern in patterns)
    spellings = {form for pattern in typed for form in (pattern, pattern.replace("**/", ""))}
    return any(fnmatchcase(path.lower(), form + below) for form in spellings for below in ("", "/*"))
