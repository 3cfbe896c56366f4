"""The current snapshot, through the store. `spend.duckdb` belongs to analysts and is never opened."""

import math
from collections.abc import Callable, Hashable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from datetime import UTC, date, datetime, time
from decimal import Decimal
from functools import lru_cache
from pathlib import Path
from typing import Any, TypeVar, cast

import duckdb

from core.errors import StepwiseError
from core.home import Home
from core.ledger.snapshots import current_snapshot
from core.sql import quoted
from core.store import Snapshot, UnreadableFile

Connection = duckdb.DuckDBPyConnection
Asked = TypeVar("Asked", bound=Hashable)
Answer = TypeVar("Answer")

EXPORT_NAME = "spend.duckdb"


class NoWarehouse(StepwiseError):
    """None is published yet, or its file is lost. Either way the next refresh builds one."""


@dataclass(frozen=True)
class Listing:
    """A row of `saved_queries`. With an `error`, there is no table."""

    table_name: str | None
    name: str
    description: str
    error: str | None


class Warehouse:
    def __init__(self, connection: Connection) -> None:
        self.connection = connection

    def records(self, query: str, *parameters: object) -> list[dict[str, Any]]:
        """Rows as JSON can carry them."""
        result = self.connection.execute(query, parameters)
        columns = [column[0] for column in result.description]
        return [dict(zip(columns, map(plain, row), strict=True)) for row in result.fetchall()]

    def value(self, query: str) -> Any:
        return self.connection.execute(query).fetchall()[0][0]

    @property
    def refreshed_at(self) -> datetime:
        moment: datetime = self.value("SELECT refreshed_at FROM refresh")
        return moment.replace(tzinfo=UTC)

    def row_count(self, table: str) -> int:
        return int(self.value(f"SELECT count(*) FROM {quoted(table)}"))

    def saved_queries(self) -> list[Listing]:
        rows = self.records("SELECT table_name, name, description, error FROM saved_queries ORDER BY 1")
        return [Listing(**row) for row in rows]


def warehouse_file(home: Home, snapshot: Snapshot | None = None) -> Path:
    """A checked local copy of `snapshot`, or of the current one."""
    snapshot = snapshot or current_snapshot(home.ledger, "warehouse")
    if snapshot is None:
        raise NoWarehouse(
            "The warehouse is not built yet; `stepwise report` or the hourly refresh builds it."
        )
    try:
        path = home.store.fetch(snapshot.name, snapshot.checksum)
    except UnreadableFile as error:
        raise NoWarehouse(
            "The warehouse is missing or damaged; `stepwise report` or the hourly refresh rebuilds it."
        ) from error
    # The two before it stay, since another thread may be about to open one.
    copies = sorted(path.parent.glob("*.duckdb"))[-3:]
    home.store.drop_copies("warehouse", keep=min(snapshot.name, f"warehouse/{copies[0].name}"))
    return path


@contextmanager
def open_warehouse(home: Home, snapshot: Snapshot | None = None) -> Iterator[Warehouse]:
    path = warehouse_file(home, snapshot)
    with closing(duckdb.connect(path, True, {"autoinstall_known_extensions": False})) as connection:
        connection.execute("SET TimeZone = 'UTC'")
        yield Warehouse(connection)


def read_once(home: Home, read: Callable[[Warehouse, Asked], Answer], asked: Asked) -> Answer:
    """A snapshot never changes, so its answers are kept: checking and opening it costs far more than a query.

    Callers share the answer, and must not change it.
    """
    return cast(Answer, _read(home, current_snapshot(home.ledger, "warehouse"), read, asked))


@lru_cache(maxsize=64)
def _read(home: Home, snapshot: Snapshot | None, read: Callable[..., object], asked: Hashable) -> object:
    with open_warehouse(home, snapshot) as warehouse:
        return read(warehouse, asked)


def plain(value: object) -> Any:
    match value:
        case None | bool() | int() | str():
            return value
        case float() | Decimal():
            return float(value) if math.isfinite(value) else None
        case datetime():
            return value.replace(tzinfo=value.tzinfo or UTC).isoformat()
        case date() | time():
            return value.isoformat()
        case bytes():
            return value.hex()
        case list() | tuple():
            return [plain(item) for item in value]
        case dict():
            return {str(key): plain(item) for key, item in value.items()}
        case _:
            return str(value)
