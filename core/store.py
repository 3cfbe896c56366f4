"""Published files, under names such as `catalog/<version>.duckdb`.

They live in the home. With a `storage_url` they live there, and the home keeps local copies.
"""

import os
import shutil
import zlib
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any, Literal

from msgspec import Struct

from core.errors import StepwiseError
from core.files import private_folder, replacing

Kind = Literal["catalog", "warehouse"]


class Snapshot(Struct, frozen=True):
    kind: Kind
    version: str
    checksum: str | None

    @property
    def name(self) -> str:
        """Its name in the store."""
        return f"{self.kind}/{self.version}.duckdb"


class UnreadableFile(StepwiseError):
    """A published file is missing or damaged."""


def checksum(path: Path) -> str:
    status = path.stat()
    return _checksum(path, (status.st_ino, status.st_size, status.st_ctime_ns))


@lru_cache(maxsize=8)
def _checksum(path: Path, state: object) -> str:
    """Cached until the file's state changes, since one run opens a snapshot several times."""
    value = 0
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            value = zlib.crc32(block, value)
    return f"{value:08x}"


class Store:
    def __init__(self, root: Path, url: str | None = None) -> None:
        self._root = root
        self._url = url.rstrip("/") if url else None

    def path(self, name: str) -> Path:
        """Where `name` is written before `put`, and where `fetch` keeps it."""
        path = self._root / name
        private_folder(path.parent)
        return path

    def put(self, name: str) -> None:
        """Make a written file durable, and visible to the other machines."""
        with self.path(name).open("rb") as file:
            os.fsync(file.fileno())
        if not self._url:
            return
        with self._remote() as remote:
            if "file" not in remote.protocol:
                remote.put_file(str(self.path(name)), f"{self._url}/{name}")
                return
            # Unlike a bucket, a shared folder does not make an upload private, or whole or nothing.
            shared = Path(remote._strip_protocol(self._url), name)
            private_folder(shared.parent)
            with replacing(shared) as scratch:
                shutil.copyfile(self.path(name), scratch)

    def fetch(self, name: str, expected_checksum: str | None = None) -> Path:
        path = self.path(name)

        def is_whole() -> bool:
            return path.exists() and (expected_checksum is None or checksum(path) == expected_checksum)

        if is_whole():
            return path
        if self._url:
            with suppress(FileNotFoundError), self._remote() as remote, replacing(path) as scratch:
                remote.get_file(f"{self._url}/{name}", str(scratch))
            if is_whole():
                return path
        raise UnreadableFile(f"The published file {name} is missing or damaged.")

    def names(self, folder: str) -> set[str]:
        if not self._url:
            return self._local_names(folder)
        with self._remote() as remote:
            return {f"{folder}/{path.rpartition('/')[2]}" for path in remote.find(f"{self._url}/{folder}")}

    def snapshots(self, kind: Kind) -> list[Snapshot]:
        """Those still stored, newest first. Only the current snapshot's checksum is on record."""
        versions = (Path(name).stem for name in self.names(kind) if name.endswith(".duckdb"))
        return [Snapshot(kind, version, None) for version in sorted(versions, reverse=True)]

    def older_snapshots(self, current: Snapshot) -> list[Snapshot]:
        return [stored for stored in self.snapshots(current.kind) if stored.version < current.version]

    def seal(self, kind: Kind, version: str) -> Snapshot:
        """Put a finished snapshot file, ready to be published."""
        name = Snapshot(kind, version, None).name
        self.put(name)
        return Snapshot(kind, version, checksum(self.path(name)))

    def prune(self, current: Snapshot) -> None:
        """Keep the two snapshots before the current one, for readers that are about to open them."""
        self.keep_only(current.kind, {kept.name for kept in (current, *self.older_snapshots(current)[:2])})

    def keep_only(self, folder: str, names: Collection[str]) -> int:
        """Delete every other file of `folder`, everywhere, and count them."""
        unwanted = self.names(folder).difference(names)
        if self._url and unwanted:
            with self._remote() as remote:
                remote.rm([f"{self._url}/{name}" for name in unwanted])
        for name in self._local_names(folder).difference(names):
            self.path(name).unlink(missing_ok=True)
        return len(unwanted)

    def drop_copies(self, kind: Kind, *, keep: str) -> None:
        """Delete this machine's copies of the snapshots older than `keep`, if they live elsewhere."""
        for name in self._local_names(kind) if self._url else ():
            if name.endswith(".duckdb") and name < keep:
                self.path(name).unlink(missing_ok=True)

    def _local_names(self, folder: str) -> set[str]:
        return {f"{folder}/{path.name}" for path in private_folder(self._root / folder).iterdir()}

    @cached_property
    def _filesystem(self) -> Any:
        import fsspec

        return fsspec.url_to_fs(self._url, use_listings_cache=False)[0]

    @contextmanager
    def _remote(self) -> Iterator[Any]:
        try:
            yield self._filesystem
        except FileNotFoundError:
            raise
        except Exception as error:  # Each fsspec backend raises its own client's errors.
            raise StepwiseError(f"The storage at {self._url} failed: {error}") from error
