"""Writing a catalog file. The HNSW index is only ever written here, before the file is published."""

import glob
import shutil
from array import array
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, closing, contextmanager
from importlib.resources import files
from pathlib import Path
from typing import Any

import duckdb
import msgspec

from core.catalog.database import OFFLINE, Connection, load_vss
from core.errors import StepwiseError
from core.files import replacing
from core.sql import literal
from pipelines.ingest.vectors import StoredVector

Rows = Iterable[Sequence[Any]]

TUTORIAL_TABLES = ("tutorials", "steps", "chunks", "pages", "specs", "entries")
WHOLE_TABLES = ("manifest", "listings", "edges", "keyword_indexes")


class SnapshotFile:
    """Binds no parameter, since that makes DuckDB import pandas, a tenth of the time of a small edit."""

    def __init__(self, connection: Connection, rows_file: Path) -> None:
        self.connection = connection
        self._rows_file = rows_file

    def remove_tutorials(self, slugs: Collection[str]) -> None:
        self.connection.execute("CREATE TEMP TABLE removed (slug VARCHAR)")
        self.append("removed", zip(slugs))
        for table in TUTORIAL_TABLES:
            self.connection.execute(f"DELETE FROM {table} WHERE slug IN (FROM removed)")

    def append(self, table: str, rows: Rows) -> None:
        """Rows go in as a file of JSON lines, in which msgspec writes bytes as base64."""
        types = {name: kind for name, kind, *_ in self.connection.execute(f"DESCRIBE {table}").fetchall()}
        with self._rows_file.open("wb") as file:
            lines = (msgspec.json.encode(dict(zip(types, row, strict=True))) + b"\n" for row in rows)
            longest = max(map(file.write, lines), default=0)
        columns = {name: "VARCHAR" if kind in ("BLOB", "JSON") else kind for name, kind in types.items()}
        values = (f"from_base64({name})" if kind == "BLOB" else name for name, kind in types.items())
        path = literal(glob.escape(str(self._rows_file)))
        self.connection.execute(
            f"INSERT INTO {table} SELECT {', '.join(values)}"
            f" FROM read_ndjson({path}, {columns=}, maximum_object_size={longest + 2**20})"
        )

    def replace(self, table: str, rows: Rows) -> None:
        self.connection.execute(f"DELETE FROM {table}")
        self.append(table, rows)

    def add_vectors(self, vectors: Mapping[str, StoredVector]) -> None:
        """Ids count from 0 without gaps, so that a reader can use them as rows of a matrix."""
        first = self.connection.execute("SELECT count(*) FROM vectors").fetchall()[0][0]
        rows = (
            (number, key, array("f", vector.embedding).tolist(), vector.token_signs)
            for number, (key, vector) in enumerate(vectors.items(), first)
        )
        self.append("vectors", rows)

    def copy_live_rows(self, source: Path) -> None:
        """Take over everything from another file, except the vectors that no chunk uses."""
        self.connection.execute(f"ATTACH {literal(source)} AS old (READ_ONLY)")
        for table in (*TUTORIAL_TABLES, *WHOLE_TABLES):
            self.connection.execute(f"INSERT INTO {table} FROM old.{table}")
        self.connection.execute(
            "INSERT INTO vectors SELECT row_number() OVER () - 1, * EXCLUDE (id) FROM old.vectors"
            " WHERE hash IN (SELECT vector_hash FROM chunks)"
        )
        self.connection.execute("DETACH old")


@contextmanager
def new_file(path: Path, dimensions: int) -> Iterator[SnapshotFile]:
    with _writing(path, None) as file:
        connection = file.connection
        connection.execute((files("core.catalog") / "schema.sql").read_text())
        connection.execute(
            "CREATE TABLE vectors"
            f" (id INTEGER, hash VARCHAR, embedding FLOAT[{dimensions}], token_signs BLOB)"
        )
        connection.execute("COMMENT ON TABLE vectors IS 'One row per embedded text, used or orphaned.'")
        yield file
        connection.execute(
            "CREATE INDEX nearest ON vectors USING HNSW (embedding)"
            " WITH (metric = 'cosine', ef_construction = 96)"
        )


def changed_copy(path: Path, original: Path) -> AbstractContextManager[SnapshotFile]:
    return _writing(path, original)


@contextmanager
def _writing(path: Path, original: Path | None) -> Iterator[SnapshotFile]:
    with replacing(path) as scratch:
        try:
            if original:
                shutil.copyfile(original, scratch)
            with closing(duckdb.connect(config=OFFLINE | {"temp_directory": ""})) as connection:
                load_vss(connection)
                # A checkpoint rewrites each row group that changed, and by default one holds a whole table.
                connection.execute(f"ATTACH {literal(scratch)} AS new (ROW_GROUP_SIZE 2048); USE new")
                connection.execute("SET hnsw_enable_experimental_persistence = true")
                # Pages are fetched one at a time, and compressing them is most of the time a write takes.
                connection.execute("SET force_compression = 'uncompressed'")
                connection.execute("SET checkpoint_threshold = '100GB'")
                yield SnapshotFile(connection, Path(f"{scratch}.rows"))
                connection.execute("CHECKPOINT")
        except (duckdb.IOException, duckdb.FatalException, duckdb.TransactionException) as error:
            reason = str(error).rpartition(": ")[2].strip().rstrip(".")
            raise StepwiseError(f"The new catalog cannot be written in {path.parent}: {reason}.") from error
        finally:
            for suffix in ("wal", "rows"):
                Path(f"{scratch}.{suffix}").unlink(missing_ok=True)
