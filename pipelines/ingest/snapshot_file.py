"""Writing a catalog file. The HNSW index is only ever written here, before the file is published."""

import shutil
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from importlib.resources import files
from pathlib import Path
from typing import Any

import duckdb
import numpy as np
import pandas as pd

from core.catalog.database import OFFLINE, Connection, load_vss
from core.errors import StepwiseError
from core.files import replacing
from pipelines.ingest.vectors import StoredVector

Rows = Sequence[Sequence[Any]]

TUTORIAL_TABLES = ("tutorials", "steps", "chunks", "pages", "specs", "entries")
WHOLE_TABLES = ("manifest", "listings", "edges", "keyword_indexes")


class SnapshotFile:
    def __init__(self, connection: Connection) -> None:
        self.connection = connection

    def remove_tutorials(self, slugs: Collection[str]) -> None:
        for table in TUTORIAL_TABLES:
            self.connection.execute(
                f"DELETE FROM {table} WHERE slug IN (SELECT unnest(?::VARCHAR[]))", [list(slugs)]
            )

    def append(self, table: str, rows: Rows) -> None:
        if rows:
            # By default DuckDB guesses an object column's type from a sample, which may be all nulls.
            self.connection.execute(f"SET pandas_analyze_sample = {len(rows)}")
            self.connection.append(table, pd.DataFrame(rows, dtype=object).rename(columns=str))

    def replace(self, table: str, rows: Rows) -> None:
        self.connection.execute(f"DELETE FROM {table}")
        self.append(table, rows)

    def add_vectors(self, vectors: Mapping[str, StoredVector]) -> None:
        """Ids count from 0 without gaps, so that a reader can use them as rows of a matrix."""
        if not vectors:
            return
        first = self.connection.execute("SELECT count(*) FROM vectors").fetchall()[0][0]
        keys = [(first + n, key, vector.token_signs) for n, (key, vector) in enumerate(vectors.items())]
        numbers = np.frombuffer(b"".join(vector.embedding for vector in vectors.values()), np.float32)
        # A column per dimension is the quickest way in that needs no Arrow.
        columns = pd.DataFrame(numbers.reshape(len(vectors), -1)).add_prefix("x")
        added = pd.concat(
            [pd.DataFrame(keys, columns=["id", "hash", "signs"], dtype=object), columns], axis=1
        )
        self.connection.register("added", added)
        self.connection.execute(
            "INSERT INTO vectors SELECT id, hash, array_value(*COLUMNS('^x')), signs FROM added"
        )
        self.connection.unregister("added")

    def copy_live_rows(self, source: Path) -> None:
        """Take over everything from another file, except the vectors that no chunk uses."""
        _attach(self.connection, source, "AS old (READ_ONLY)")
        for table in (*TUTORIAL_TABLES, *WHOLE_TABLES):
            self.connection.execute(f"INSERT INTO {table} FROM old.{table}")
        self.connection.execute(
            "INSERT INTO vectors SELECT row_number() OVER () - 1, * EXCLUDE (id) FROM old.vectors"
            " WHERE hash IN (SELECT vector_hash FROM chunks)"
        )
        self.connection.execute("DETACH old")


@contextmanager
def new_file(path: Path, dimensions: int) -> Iterator[SnapshotFile]:
    with _writing(path, None) as connection:
        connection.execute((files("core.catalog") / "schema.sql").read_text())
        connection.execute(
            "CREATE TABLE vectors"
            f" (id INTEGER, hash VARCHAR, embedding FLOAT[{dimensions}], token_signs BLOB)"
        )
        connection.execute("COMMENT ON TABLE vectors IS 'One row per embedded text, used or orphaned.'")
        yield SnapshotFile(connection)
        connection.execute(
            "CREATE INDEX nearest ON vectors USING HNSW (embedding)"
            " WITH (metric = 'cosine', ef_construction = 96)"
        )


@contextmanager
def changed_copy(path: Path, original: Path) -> Iterator[SnapshotFile]:
    with _writing(path, original) as connection:
        yield SnapshotFile(connection)


@contextmanager
def _writing(path: Path, original: Path | None) -> Iterator[Connection]:
    with replacing(path) as scratch:
        try:
            if original:
                shutil.copyfile(original, scratch)
            with closing(duckdb.connect(config=OFFLINE | {"temp_directory": ""})) as connection:
                load_vss(connection)
                # A checkpoint rewrites each row group that changed, and by default one holds a whole table.
                _attach(connection, scratch, "AS new (ROW_GROUP_SIZE 2048)")
                connection.execute("USE new")
                connection.execute("SET hnsw_enable_experimental_persistence = true")
                # Pages are fetched one at a time, and compressing them is most of the time a write takes.
                connection.execute("SET force_compression = 'uncompressed'")
                connection.execute("SET checkpoint_threshold = '100GB'")
                yield connection
                connection.execute("CHECKPOINT")
        except (duckdb.IOException, duckdb.FatalException, duckdb.TransactionException) as error:
            reason = str(error).rpartition(": ")[2].strip().rstrip(".")
            raise StepwiseError(f"The new catalog cannot be written in {path.parent}: {reason}.") from error
        finally:
            Path(f"{scratch}.wal").unlink(missing_ok=True)


def _attach(connection: Connection, path: Path, options: str) -> None:
    quoted = str(path).replace("'", "''")
    connection.execute(f"ATTACH '{quoted}' {options}")
