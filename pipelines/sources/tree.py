"""The files of a source that Stepwise may read. Nothing else in the product opens a source."""

import hashlib
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from parsers.limits import MAX_FILE_BYTES

MARKDOWN_SUFFIXES = (".md", ".mdx", ".markdown")
TEXT_SUFFIXES = (*MARKDOWN_SUFFIXES, ".vr", ".yaml", ".yml")
IMAGE_SUFFIXES = (".png", ".jpg", ".jpeg", ".gif", ".svg", ".webp", ".avif", ".bmp", ".ico")
VENDORED_FOLDERS = frozenset(
    {"node_modules", "vendor", "third_party", "site-packages", "venv", "__pycache__"}
)
MAX_DEPTH = 40

# Control characters, and the bytes of a name that is not UTF-8.
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]")


class ImageFile(NamedTuple):
    """`stamp` changes when the image does."""

    size: int
    stamp: str


@dataclass
class Tree:
    """Files are keyed by their POSIX path below `root`."""

    root: Path
    texts: dict[str, bytes] = field(default_factory=dict)
    images: dict[str, ImageFile] = field(default_factory=dict)
    skipped: dict[str, str] = field(default_factory=dict)
    refused: dict[str, str] = field(default_factory=dict)

    def digest(self) -> str:
        stamps = {path: image.stamp for path, image in self.images.items()}
        digest = hashlib.sha256(repr((stamps, self.skipped, self.refused)).encode())
        for path, content in self.texts.items():
            digest.update(f"{path!r} {len(content)} ".encode())
            digest.update(content)
        return digest.hexdigest()


def read_tree(root: Path, *, avoid: Path | None = None) -> Tree:
    """`avoid` is the home, which may lie inside a source. Raises OSError if a folder is unreadable."""
    tree = Tree(root.resolve())
    for path, entry in _files(tree, str(tree.root), "", str(avoid)):
        if path.lower().endswith(IMAGE_SUFFIXES):
            status = entry.stat()
            stamp = f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"
            tree.images[path] = ImageFile(status.st_size, stamp)
        elif entry.stat().st_size > MAX_FILE_BYTES:
            tree.refused[path] = f"The file is larger than the limit of {MAX_FILE_BYTES:,} bytes."
        else:
            try:
                with open(entry, "rb", buffering=0) as file:  # noqa: PTH123 - a Path per file doubles the walk
                    tree.texts[path] = file.readall()
            except PermissionError:
                tree.refused[path] = "The file cannot be read: permission denied."
    return tree


def _files(tree: Tree, folder: str, prefix: str, avoid: str) -> Iterator[tuple[str, os.DirEntry[str]]]:
    for entry in sorted(os.scandir(folder), key=lambda entry: entry.name):
        path, name = prefix + entry.name, entry.name.lower()
        if _UNPRINTABLE.search(entry.name):
            tree.skipped[path.encode("unicode_escape").decode()] = "unprintable name"
        elif entry.is_dir(follow_symlinks=False):
            if reason := _reason_to_skip(entry, path, avoid):
                tree.skipped[path] = reason
            elif name != ".git":
                yield from _files(tree, entry.path, f"{path}/", avoid)
        elif entry.is_symlink() and os.path.isdir(entry):  # noqa: PTH112 - false, not an error, for a loop
            tree.skipped[path] = "link to a folder"
        elif name.startswith(".") or not name.endswith(TEXT_SUFFIXES + IMAGE_SUFFIXES):
            continue
        elif entry.is_symlink() and not _is_harmless_link(Path(entry), tree.root):
            tree.refused[path] = "The link does not lead to a file of the same kind inside the source."
        elif entry.is_file():
            yield path, entry


def _reason_to_skip(folder: os.DirEntry[str], path: str, avoid: str) -> str | None:
    if folder.path == avoid:
        return "Stepwise's home"
    if folder.name.startswith(".") and folder.name != ".git":
        return "hidden folder"
    # A tutorial may well be called venv.
    if folder.name.lower() in VENDORED_FOLDERS and not Path(folder, f"{folder.name}.md").exists():
        return "vendored folder"
    return f"more than {MAX_DEPTH} folders deep" if path.count("/") >= MAX_DEPTH else None


def _is_harmless_link(link: Path, root: Path) -> bool:
    # The same suffix, or a link named like a page or an image could publish a quiz.
    target = Path(os.path.realpath(link))
    return target.is_relative_to(root) and target.suffix.lower() == link.suffix.lower() and target.is_file()
