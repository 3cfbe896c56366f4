"""Which catalog and which warehouse are current. Publishing is one compare-and-swap here."""

import os

from msgspec import structs
from sqlalchemy import Column, Connection, Table, Text, select

from core.errors import StepwiseError
from core.ledger.columns import UtcTime, metadata, now
from core.ledger.database import Ledger
from core.store import Kind, Snapshot

snapshots = Table(
    "snapshots",
    metadata,
    Column("kind", Text, primary_key=True),
    Column("version", Text, nullable=False),
    Column("checksum", Text, nullable=False),
    Column("receipt", Text, comment="JSON: the fingerprint of all that shaped it, and the run's report"),
    Column("published_at", UtcTime, nullable=False),
)


class Superseded(StepwiseError):
    pass


def new_version() -> str:
    """Sorts by time, and is never used twice."""
    return f"{now():%Y%m%dT%H%M%S%f}"[:-3] + f"-{os.urandom(2).hex()}"


def current_snapshot(ledger: Ledger, kind: Kind) -> Snapshot | None:
    with ledger.read() as connection:
        return _current(connection, kind)


def publish_snapshot(
    ledger: Ledger, snapshot: Snapshot, *, replaces: Snapshot | None, receipt: str | None = None
) -> None:
    with ledger.write("snapshots") as connection:
        current = _current(connection, snapshot.kind)
        if (current and current.version) != (replaces and replaces.version):
            raise Superseded(f"Another run published a newer {snapshot.kind}, so this one was dropped.")
        values = structs.asdict(snapshot) | {"receipt": receipt, "published_at": now()}
        connection.execute(
            ledger.insert(snapshots)
            .values(values)
            .on_conflict_do_update(index_elements=["kind"], set_=values)
        )


def _current(connection: Connection, kind: Kind) -> Snapshot | None:
    columns = snapshots.c[Snapshot.__struct_fields__]
    row = connection.execute(select(*columns).where(snapshots.c.kind == kind)).first()
    return Snapshot(*row) if row else None
