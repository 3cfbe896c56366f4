"""Opening a catalog file with the vss extension, which comes from its wheel and never from the network."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib.resources import files
from pathlib import Path

import duckdb
import msgspec

from core.catalog.records import Manifest
from core.store import UnreadableFile

Connection = duckdb.DuckDBPyConnection


def connect(path: Path, *, read_only: bool = True) -> Connection:
    config: dict[str, str | bool | int | float | list[str]] = {"autoinstall_known_extensions": False}
    if read_only:
        # Each query is tiny; handing it to worker threads costs more than it saves.
        config["threads"] = 1
        # These find nothing to improve in a vector search, and take longer than the search does.
        config["disabled_optimizers"] = "late_materialization,join_order,statistics_propagation"
    return duckdb.connect(path, read_only=read_only, config=config)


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
    return msgspec.json.decode(
        connection.execute("SELECT manifest FROM manifest").fetchall()[0][0], type=Manifest
    )
