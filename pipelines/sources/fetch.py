"""Getting a source's files, or only learning whether they have changed."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from core.errors import StepwiseError
from core.files import private_folder
from core.source import Source
from pipelines.sources.tree import Tree, read_tree

UNREACHABLE = "unreachable"


class SourceUnreachable(StepwiseError):
    pass


@dataclass(frozen=True)
class Fetched:
    source: Source
    tree: Tree
    revision: str

    def shown(self, path: str) -> str:
        """A file's path as problems give it: one that an editor can open, where there is one."""
        if self.source.is_git:
            return "/".join(filter(None, (self.source.name, self.source.root.strip("/"), path)))
        return os.path.normpath(f"{self.tree.root}/{path}")


def fetch(source: Source, home: Path) -> Fetched:
    with _reaching(source):
        if not source.is_git:
            tree = _read_root(source, Path(source.location), home)
            return Fetched(source, tree, tree.digest())
        from pipelines.sources.git import check_out

        folder = private_folder(private_folder(home / "checkouts") / source.name.lower())
        commit = check_out(source, folder)
        return Fetched(source, _read_root(source, folder, home), commit)


def revision(source: Source, home: Path) -> str:
    """What `fetch` would give as the revision. Safe beside a running fetch, since it writes nothing."""
    if not source.is_git:
        return fetch(source, home).revision
    from pipelines.sources.git import remote_commit

    with _reaching(source):
        return remote_commit(source)


def _read_root(source: Source, folder: Path, home: Path) -> Tree:
    root = (folder / source.root.strip("/")).resolve()
    if not root.is_relative_to(folder.resolve()):
        raise StepwiseError(f"its root {source.root} lies outside it")
    if not root.is_dir():
        raise StepwiseError(f"{source.root if source.is_git else root} is not a folder")
    return read_tree(root, avoid=home)


@contextmanager
def _reaching(source: Source) -> Iterator[None]:
    try:
        yield
    except (StepwiseError, OSError) as error:
        raise SourceUnreachable(f"The source {source.name} cannot be read: {error}.") from error
