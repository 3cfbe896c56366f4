"""Which of a source's files are tutorials, quizzes, collections and events."""

import posixpath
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


@dataclass
class Layout:
    """Paths are keys of the source's tree. A slug with several paths is a clash."""

    ordinary: bool
    tutorials: list[tuple[str, str]] = field(default_factory=list)
    quizzes: dict[str, str] = field(default_factory=dict)
    listings: list[tuple[ListingKind, str]] = field(default_factory=list)
    skipped: dict[str, str] = field(default_factory=dict)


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
            layout.quizzes[_folder_slug(fetched, posixpath.dirname(path))] = path
        elif name.endswith(f".{QUIZ_NAME}") and prefix is None:
            layout.quizzes[slug_of_path(path[: -len(QUIZ_NAME)] + "md")] = path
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
    for slug, path in layout.tutorials:
        if (source.include and not _matches(path, source.include)) or _matches(path, source.exclude):
            layout.skipped[path] = "left out by the source's patterns"
            layout.quizzes.pop(slug, None)
    layout.tutorials = [(slug, path) for slug, path in layout.tutorials if path not in layout.skipped]
    return layout


def _tutorials_prefix(fetched: Fetched, paths: list[str]) -> str | None:
    """Where tutorial folders lie below the root, or None for ordinary documentation."""
    if fetched.source.format == "markdown":
        return None
    lowered = [path.lower() for path in paths]
    # A documentation site may have a tutorials/ folder too, but with its pages directly in it.
    if any(path.startswith("tutorials/") and path.count("/") > 1 for path in lowered):
        return "tutorials/"
    # Authors also point at tutorials/ itself, or at the one tutorial that they are writing.
    inside = "tutorials" in fetched.tree.root.parts and any(_is_namesake(fetched, path) for path in paths)
    return "" if inside or fetched.source.format == "tutorials" else None


def _add_pages(layout: Layout, fetched: Fetched, pages: list[str]) -> None:
    for path in pages:
        if is_draft(fetched.tree.texts.get(path, b"").decode("utf-8-sig", "replace")):
            layout.skipped[path] = "draft"
            layout.quizzes.pop(slug_of_path(path), None)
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
            chosen = paths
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
    spellings = {form for pattern in patterns for form in (pattern, pattern.replace("**/", ""))}
    return any(fnmatchcase(path, form) or fnmatchcase(path, f"{form.rstrip('/')}/*") for form in spellings)
