"""Connections and transactions, on SQLite or PostgreSQL."""

import re
import threading
import zlib
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from typing import Any

from filelock import FileLock
from sqlalchemy import URL, Connection, Engine, Table, create_engine, event, exc, func, make_url, select
from sqlalchemy.dialects import sqlite

from core.errors import StepwiseError
from core.files import private_folder

WAIT_SECONDS = 30

_FAULTS_OF_A_STATEMENT = (exc.IntegrityError, exc.DataError, exc.ProgrammingError)


class LedgerUnavailable(StepwiseError):
    """The database is unreachable, full or damaged. The next transaction connects afresh."""


class Ledger:
    def __init__(self, engine: Engine, file: Path | None = None) -> None:
        self.engine = engine
        self.file = file
        # SQLite makes waiting writers sleep and retry; queueing on locks hands over at once.
        self._writers = threading.Lock() if file else nullcontext()

    @classmethod
    def open(cls, location: Path | str) -> "Ledger":
        """Open a SQLite file or a PostgreSQL address, and bring its tables up to date."""
        from core.ledger.migrate import migrate

        if isinstance(location, Path):
            ledger = cls(_sqlite_engine(location), location)
        else:
            ledger = cls(_postgres_engine(location))
        migrate(ledger)
        return ledger

    @contextmanager
    def read(self) -> Iterator[Connection]:
        try:
            with self.engine.connect() as connection:
                yield connection
        except (exc.DatabaseError, exc.InterfaceError, exc.TimeoutError) as error:
            if isinstance(error, _FAULTS_OF_A_STATEMENT):
                raise
            reason = str(getattr(error, "orig", error)).partition("\n")[0].rstrip(".")
            raise LedgerUnavailable(f"The ledger is unavailable: {reason}.") from error

    @contextmanager
    def write(self, *locks: str) -> Iterator[Connection]:
        """One transaction. Those that name the same lock run one after another, across machines."""
        with self._writers, self.read() as connection, connection.begin():
            if self.file:
                connection.exec_driver_sql("BEGIN IMMEDIATE")
            else:
                for key in sorted(map(_lock_key, locks)):
                    connection.execute(select(func.pg_advisory_xact_lock(key)))
            yield connection

    def exclusive(self, name: str) -> AbstractContextManager[object]:
        """Hold `name` against every other process for long work. A killed holder lets go."""
        return FileLock(self.file.with_name(f"{name}.lock")) if self.file else self.write(name)

    def insert(self, table: Table) -> sqlite.Insert:
        """An INSERT with the `on_conflict_*` methods, which both dialects spell alike by keyword."""
        if self.file:
            return sqlite.insert(table)
        from sqlalchemy.dialects import postgresql

        return postgresql.insert(table)  # type: ignore[return-value]


def _lock_key(name: str) -> int:
    return zlib.crc32(name.encode(errors="surrogatepass")) - 2**31


def _sqlite_engine(path: Path) -> Engine:
    private_folder(path.parent)
    engine = create_engine(
        URL.create("sqlite", database=str(path)),
        connect_args={"timeout": WAIT_SECONDS, "isolation_level": None},
        pool_size=8,
        max_overflow=-1,
        hide_parameters=True,
    )

    @event.listens_for(engine, "connect")
    def configure(connection: Any, _: object) -> None:
        connection.execute("PRAGMA synchronous = FULL")
        # Erased text must leave the file, not only the tables.
        connection.execute("PRAGMA secure_delete = ON")

    with FileLock(path.with_name("create.lock")):
        if not path.exists() or not path.stat().st_size:
            path.touch(mode=0o600)
            with engine.connect() as connection:
                connection.exec_driver_sql("PRAGMA journal_mode = WAL")
    return engine


def _postgres_engine(address: str) -> Engine:
    if not re.match(r"postgres(?:ql)?(?:\+\w+)?://", address):
        raise StepwiseError("ledger_url must be a PostgreSQL address, starting with postgresql://.")
    try:
        return create_engine(
            make_url(address).set(drivername="postgresql+psycopg"),
            connect_args={"connect_timeout": 5},
            pool_size=10,
            pool_pre_ping=True,
            pool_timeout=WAIT_SECONDS,
            hide_parameters=True,
        )
    except ImportError as error:
        raise StepwiseError("PostgreSQL needs Stepwise installed with its `cluster` extra.") from error
