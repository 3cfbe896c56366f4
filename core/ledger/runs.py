"""Requests for an ingest run, and the outcome of each run."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from sqlalchemy import Column, Table, Text, delete, insert, select, update

from core.ledger.columns import AnyText, UtcTime, metadata, now, serial_id
from core.ledger.database import Ledger

Status = Literal["running", "succeeded", "failed"]

run_requests = Table(
    "run_requests",
    metadata,
    Column("initiator", Text, primary_key=True),
    Column("requested_at", UtcTime, nullable=False),
)

runs = Table(
    "runs",
    metadata,
    serial_id(),
    Column("initiator", Text, nullable=False),
    Column("status", Text, nullable=False),
    Column("started_at", UtcTime, nullable=False),
    Column("finished_at", UtcTime),
    Column("error", AnyText),
    Column("dagster_run_id", Text),
)


@dataclass(frozen=True)
class Run:
    id: int
    initiator: str
    status: Status
    started_at: datetime
    finished_at: datetime | None
    error: str | None
    dagster_run_id: str | None


def request_run(ledger: Ledger, initiator: str) -> None:
    """Ask the sensor for a run. Requests made before a run starts all share it."""
    with ledger.write() as connection:
        request = ledger.insert(run_requests).values(initiator=initiator, requested_at=now())
        connection.execute(
            request.on_conflict_do_update(index_elements=["initiator"], set_={"requested_at": now()})
        )


def newest_request(ledger: Ledger) -> tuple[str, datetime] | None:
    with ledger.read() as connection:
        row = connection.execute(select(run_requests).order_by(run_requests.c.requested_at.desc())).first()
    return (row.initiator, row.requested_at) if row else None


def start_run(ledger: Ledger, initiator: str, dagster_run_id: str | None = None) -> int:
    """Call while holding the ingest lock: any run still marked as running must then have been killed."""
    with ledger.write() as connection:
        connection.execute(delete(run_requests))
        killed = update(runs).where(runs.c.status == "running")
        connection.execute(killed.values(status="failed", error="The run was interrupted."))
        started = insert(runs).values(
            initiator=initiator, status="running", started_at=now(), dagster_run_id=dagster_run_id
        )
        return int(connection.execute(started.returning(runs.c.id)).scalar_one())


def finish_run(ledger: Ledger, run_id: int, error: str | None) -> None:
    with ledger.write() as connection:
        outcome = {"status": "failed" if error else "succeeded", "finished_at": now(), "error": error}
        connection.execute(update(runs).where(runs.c.id == run_id).values(outcome))


def last_run(ledger: Ledger) -> Run | None:
    with ledger.read() as connection:
        row = connection.execute(select(runs).order_by(runs.c.id.desc()).limit(1)).first()
    return Run(*row) if row else None
