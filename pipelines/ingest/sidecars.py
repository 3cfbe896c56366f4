"""The private files that hold a tutorial's reference answers."""

from collections.abc import Mapping
from pathlib import Path

import msgspec

from core.catalog.records import Specs
from core.files import write_file


def write_sidecars(folder: Path, specs: Mapping[str, Specs]) -> list[str]:
    """Make `folder` hold exactly the sidecars that have a spec in them, and name them."""
    wanted = {
        f"{slug}.{kind}.json": msgspec.json.format(msgspec.json.encode({"slug": slug, "specs": listed}))
        + b"\n"
        for slug, both in specs.items()
        for kind, listed in (("validate-answer", both.answers), ("codecheck", both.code))
        if listed
    }
    for path in folder.iterdir():
        if path.name not in wanted:
            path.unlink()
    for name, content in wanted.items():
        path = folder / name
        if not path.exists() or path.read_bytes() != content:
            write_file(path, content)
    return sorted(wanted)
