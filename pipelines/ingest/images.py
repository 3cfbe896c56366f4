"""Finding the images that tutorials show, and storing them by content hash."""

import hashlib
import posixpath
import unicodedata
from collections.abc import Iterable, Mapping
from pathlib import Path

from core.files import write_file
from core.store import Store
from pipelines.ingest.records import Content, Entry, Image
from pipelines.ingest.report import Findings
from pipelines.sources.fetch import Fetched

MAX_IMAGE_BYTES = 25_000_000
# Where site generators keep the files that pages name from the site's root.
STATIC_FOLDERS = ("", "static", "public", "docs")

Images = dict[str, dict[str, Image]]


class ImageFinder:
    """Looks only among the image files of one source's tree, so no reference can reach anything else."""

    def __init__(self, fetched: Fetched) -> None:
        self._tree = fetched.tree
        self._by_spelling = {_spelling(path): path for path in fetched.tree.images}

    def has_page(self, entry: Entry) -> bool:
        return entry.path in self._tree.texts

    def find(self, entry: Entry, findings: Findings) -> list[tuple[str, Path, str]]:
        """Each image's path as written, its file and its stamp. Warns of those that are missing."""
        found, missing = [], []
        for reference in {image.target: image for image in reversed(entry.tutorial.images)}.values():
            path = self._resolve(entry.path, reference.target)
            if path is None:
                missing.append(reference)
            elif self._tree.images[path].size > MAX_IMAGE_BYTES:
                message = (
                    f"The image {reference.target} is larger than the limit of {MAX_IMAGE_BYTES:,} bytes."
                )
                findings.warn(entry.shown_path, message, reference.line)
            else:
                found.append((reference.target, self._tree.root / path, self._tree.images[path].stamp))
        if missing:
            first, *others = sorted(missing, key=lambda image: image.line)
            message = f"The image {first.target} is missing from the source"
            if others:
                lines = ", ".join(str(image.line) for image in others)
                message += (
                    f", as are those on lines {lines}" if others[1:] else f", as is the one on line {lines}"
                )
            findings.warn(entry.shown_path, f"{message}.", first.line)
        return found

    def _resolve(self, page: str, target: str) -> str | None:
        folders = STATIC_FOLDERS if target.startswith("/") else (posixpath.dirname(page),)
        for folder in folders:
            path = posixpath.normpath(posixpath.join(folder, target.lstrip("/")))
            if found := path if path in self._tree.images else self._by_spelling.get(_spelling(path)):
                return found
        return None


def _spelling(path: str) -> str:
    """Authors on Windows and macOS never notice a wrong letter case, or how an accent is encoded."""
    return unicodedata.normalize("NFC", path).lower()


def store_images(
    store: Store,
    content: Content,
    fetched: Iterable[Fetched],
    last: Mapping[str, dict[str, Image]],
    findings: Findings,
) -> Images:
    finders = {tree.source.name.lower(): ImageFinder(tree) for tree in fetched}
    stored, held_back = store.names("images"), set(findings.held_back)
    images = {}
    for slug, entry in content.entries.items():
        known, finder = last.get(slug, {}), finders.get(entry.source)
        if slug in held_back or not (finder and finder.has_page(entry)):
            images[slug] = known
            continue
        images[slug] = {}
        for target, file, stamp in finder.find(entry, findings):
            image = known.get(target)
            if not image or image.stamp != stamp or image.name not in stored:
                try:
                    picture = file.read_bytes()
                except OSError as error:
                    findings.warn(entry.shown_path, f"The image {target} cannot be read: {error.strerror}.")
                else:
                    image = Image(_store(store, picture, file.suffix, stored), stamp)
            if image:
                images[slug][target] = image
    # A new storage lacks the images of last good versions, which only this machine has.
    for name in {image.name for shown in images.values() for image in shown.values()} - stored:
        if store.path(name).exists():
            store.put(name)
    return images


def _store(store: Store, picture: bytes, suffix: str, stored: set[str]) -> str:
    name = f"images/{hashlib.sha256(picture).hexdigest()[:32]}{suffix.lower()}"
    if name not in stored:
        write_file(store.path(name), picture)
        store.put(name)
        stored.add(name)
    return name
