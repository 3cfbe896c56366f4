"""Opening a catalog file with the vss extension, which comes from its wheel and never from the network."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib.resources import files
from pathlib import Path
from typing import Any

import duckdb
import msgspec

from core.catalog.records import CATALOG_FORMAT, Manifest
from core.errors import StepwiseError
from core.store import UnreadableFile

Connection = duckdb.DuckDBPyConnection


OFFLINE: dict[str, Any] = {"autoinstall_known_extensions": False}
_FOR_READING: dict[str, Any] = OFFLINE | {
    # Each query is tiny; handing it to worker threads costs more than it saves.
    "threads": 1,
    # These find nothing to improve in a vector search, and take longer than the search does.
    "disabled_optimizers": "late_materialization,join_order,statistics_propagation",
}


def connect(path: Path) -> Connection:
    return duckdb.connect(path, read_only=True, config=_FOR_READING)


def load_vss(connection: Connection) -> None:
    """Needed only to search or change vectors. Checking its signature takes a tenth of a second."""
    extension = files("duckdb_extension_vss") / f"extensions/v{duckdb.__version__}/vss.duckdb_extension"
    connection.load_extension(str(extension))


@contextmanager
def reading(name: str) -> Iterator[None]:
    try:
        yield
    except (duckdb.IOException, duckdb.SerializationException, duckdb.FatalException) as error:
        raise UnreadableFile(f"The catalog {name} is damaged; `stepwise ingest` rebuilds it.") from error


def read_manifest(connection: Connection) -> Manifest:
    ((text,),) = connection.execute("SELECT manifest FROM manifest").fetchall()
    if msgspec.json.decode(text)["format"] > CATALOG_FORMAT:
        raise StepwiseError("The catalog was written by a newer Stepwise; upgrade this one.")
    return msgspec.json.decode(text, type=Manifest)
