"""The next snapshot while it is being written, in a folder that only the lock's holder uses."""

import shutil
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import duckdb

from core.errors import StepwiseError
from core.sql import literal
from core.warehouse.reader import Connection
from pipelines.warehouse.saved import SCHEMA

LAYOUT = f"{zlib.crc32(SCHEMA.encode()):08x}"

# Work beyond the memory limit spills to disk, and one checkpoint at the end is enough.
_SETTINGS = """
    SET memory_limit = '384MB'; SET threads = 2; SET checkpoint_threshold = '1TB';
    SET autoinstall_known_extensions = false; SET enable_progress_bar = false; SET TimeZone = 'UTC';
"""


class Draft:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.path = folder / "draft.duckdb"

    def begin(self, previous: Path | None) -> bool:
        """Start from a copy of `previous` if it has this version's tables, and say whether it had."""
        if previous:
            shutil.copyfile(previous, self.path)
            with self.open() as connection, suppress(duckdb.CatalogException, duckdb.BinderException):
                if connection.execute("SELECT layout FROM refresh").fetchall() == [(LAYOUT,)]:
                    return True
            self.path.unlink()
        with self.open() as connection:
            connection.execute(
                f"BEGIN; {SCHEMA}; INSERT INTO refresh VALUES (NULL, NULL, 0, '{LAYOUT}'); COMMIT"
            )
        return False

    @contextmanager
    def open(self) -> Iterator[Connection]:
        try:
            with closing(duckdb.connect(self.path)) as connection:
                connection.execute(_SETTINGS)
                yield connection
                # Closing would checkpoint too, but say nothing of a full disk.
                connection.execute("CHECKPOINT")
        except (duckdb.IOException, duckdb.FatalException, duckdb.TransactionException) as error:
            reason = str(error).rpartition(": ")[2].strip().rstrip(".")
            raise StepwiseError(f"The new warehouse cannot be written in {self.folder}: {reason}.") from error

    def rewrite(self) -> None:
        """Leave behind the blocks that DuckDB has freed, in which erased hashes would linger."""
        rewritten = self.folder / "rewritten.duckdb"
        with self.open() as connection:
            connection.execute(f"""
                ATTACH {literal(rewritten)} AS rewritten;
                COPY FROM DATABASE draft TO rewritten;
                CHECKPOINT rewritten;
            """)
        rewritten.replace(self.path)


@contextmanager
def drafting(folder: Path) -> Iterator[Draft]:
    shutil.rmtree(folder, ignore_errors=True)  # A killed run leaves its files.
    folder.mkdir(mode=0o700)
    try:
        yield Draft(folder)
    finally:
        shutil.rmtree(folder, ignore_errors=True)
