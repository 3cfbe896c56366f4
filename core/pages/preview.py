"""What an author's preview tells its server. Only the scratch home of a preview has this file."""

import msgspec

from core.files import write_file
from core.home import Home
from parsers.records import Problem

AUTHOR_ID = "author"
_FILE = "preview.json"


class Preview(msgspec.Struct, frozen=True):
    """`version` is the catalog to show, if any was built. `failures` are faults that belong to no line."""

    version: str | None = None
    problems: tuple[Problem, ...] = ()
    failures: tuple[str, ...] = ()


def read_preview(home: Home) -> Preview | None:
    path = home.path / _FILE
    return msgspec.json.decode(path.read_bytes(), type=Preview) if path.exists() else None


def write_preview(home: Home, preview: Preview) -> None:
    write_file(home.path / _FILE, msgspec.json.encode(preview))
