"""Backing up a SQLite ledger, and moving one to PostgreSQL."""

import sqlite3
from contextlib import closing
from pathlib import Path

from sqlalchemy import Connection, Table, delete, func, insert, select

from core.errors import StepwiseError
from core.files import replacing
from core.ledger.database import Ledger
from core.ledger.keys import keys
from core.ledger.schema import whole_schema

ROWS_AT_ONCE = 5_000


def back_up(ledger: Ledger, target: Path) -> None:
    """Write one consistent, checked copy, while servers and runs go on writing."""
    if ledger.file is None:
        raise StepwiseError("This ledger is on PostgreSQL; back it up with pg_dump.")
    if target.is_dir() or not target.parent.is_dir():
        raise StepwiseError(f"Name a file in a folder that exists, which {target} is not.")
    if target.resolve().parent == ledger.file.parent:
        raise StepwiseError("Write the backup outside the ledger's own folder.")
    with replacing(target) as scratch:
        scratch.touch(mode=0o600)
        with ledger.read() as connection:
            connection.exec_driver_sql("VACUUM INTO ?", (str(scratch),))
        with closing(sqlite3.connect(scratch)) as copy:
            if copy.execute("PRAGMA quick_check").fetchall() != [("ok",)]:
                raise StepwiseError("The copy is damaged, so no backup was written.")
            copy.execute("PRAGMA journal_mode = WAL")


def move(source: Ledger, target: Ledger) -> int:
    """Copy every row into an unused ledger, all or nothing, and count them. The source is left as it is."""
    if source.file is None:
        raise StepwiseError("This home's ledger is already on PostgreSQL.")
    tables = whole_schema().sorted_tables
    with source.write() as old, target.write("migrate") as new:
        if any(new.execute(select(table).limit(1)).first() for table in tables if table is not keys):
            raise StepwiseError("That database already holds a ledger with data; move into an empty one.")
        new.execute(delete(keys))
        return sum(_copy(table, old, new) for table in tables)


def _copy(table: Table, old: Connection, new: Connection) -> int:
    count = 0
    for rows in old.execute(select(table)).mappings().partitions(ROWS_AT_ONCE):
        new.execute(insert(table), [dict(row) for row in rows])
        count += len(rows)
    if count and (serial := table.autoincrement_column) is not None:
        sequence = func.pg_get_serial_sequence(f'"{table.name}"', serial.name)
        new.execute(select(func.setval(sequence, func.max(serial))))
    return count
