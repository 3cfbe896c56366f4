"""What each learner has completed."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import Column, Connection, Integer, Table, Text, UniqueConstraint, bindparam, select, update

from core.ledger.columns import AnyText, UtcTime, metadata, now, serial_id
from core.ledger.database import Ledger

IN_PROGRESS, COMPLETED, SUPERSEDED = "IN_PROGRESS", "COMPLETED", "SUPERSEDED"

progress = Table(
    "progress",
    metadata,
    serial_id(),
    Column("user_hash", Text, nullable=False),
    Column("task_type", Text, nullable=False, comment="STEP, TUTORIAL, GROUP or MISSION"),
    Column("slug", AnyText, nullable=False),
    Column("step_number", Integer, nullable=False, comment="0 unless the task is a step"),
    Column("attempt_number", Integer, nullable=False),
    Column("status", Text, nullable=False, comment="IN_PROGRESS, COMPLETED or SUPERSEDED"),
    Column("progress", Integer, nullable=False, comment="Percent"),
    Column("completion_date", UtcTime, comment="Stays when the record is superseded"),
    Column("event", AnyText),
    Column("updated_at", UtcTime, nullable=False, index=True),
    UniqueConstraint("user_hash", "task_type", "slug", "step_number", "attempt_number", name="one_per_task"),
)

preferences = Table(
    "preferences",
    metadata,
    Column("user_hash", Text, primary_key=True),
    Column("deployment", Text),
    Column("role", Text),
)


@dataclass(slots=True)
class Record:
    """One attempt at one task. `kind` is the task's type in lower case."""

    kind: str
    slug: str
    attempt: int
    status: str
    percent: int
    completed_at: datetime | None
    updated_at: datetime
    step_number: int = 0


_column = progress.c
_OF_USER = _column.user_hash == bindparam("user")
_ALL_BUT_STEPS = (
    select(
        _column.task_type,
        _column.slug,
        _column.attempt_number,
        _column.status,
        _column.progress,
        _column.completion_date,
        _column.updated_at,
    )
    .where(_OF_USER, _column.task_type.in_(["TUTORIAL", "GROUP", "MISSION"]))
    .order_by(_column.id)
)
_STEPS = select(_column.slug, _column.step_number).where(
    _OF_USER,
    _column.task_type == "STEP",
    _column.slug.in_(bindparam("slugs", expanding=True)),
    _column.status == COMPLETED,
)
_PREFERENCES = select(preferences.c.deployment, preferences.c.role).where(
    preferences.c.user_hash == bindparam("user")
)


def lock_name(user_hash: str) -> str:
    """Held by every transaction that changes this learner's records."""
    return f"progress:{user_hash}"


def read_records(connection: Connection, user_hash: str) -> list[Record]:
    """Every attempt at tutorials, groups and missions, in the order they began."""
    rows = connection.execute(_ALL_BUT_STEPS, {"user": user_hash}).all()
    return [Record(task_type.lower(), *rest) for task_type, *rest in rows]


def read_steps(connection: Connection, user_hash: str, slugs: list[str]) -> defaultdict[str, set[int]]:
    """The steps done in the current attempt at each tutorial."""
    steps = defaultdict(set)
    for slug, number in connection.execute(_STEPS, {"user": user_hash, "slugs": slugs}) if slugs else ():
        steps[slug].add(number)
    return steps


def save_records(
    ledger: Ledger, connection: Connection, user_hash: str, records: list[Record], event: str | None = None
) -> None:
    rows = [
        {
            "user_hash": user_hash,
            "task_type": record.kind.upper(),
            "slug": record.slug,
            "step_number": record.step_number,
            "attempt_number": record.attempt,
            "status": record.status,
            "progress": record.percent,
            "completion_date": record.completed_at,
            "event": event,
            "updated_at": record.updated_at,
        }
        for record in records
    ]
    insert = ledger.insert(progress)
    task = ["user_hash", "task_type", "slug", "step_number", "attempt_number"]
    changes = {name: insert.excluded[name] for name in rows[0] if name not in task}
    connection.execute(insert.on_conflict_do_update(index_elements=task, set_=changes), rows)


def supersede(connection: Connection, user_hash: str, slug: str) -> int:
    """Close the current attempt at a tutorial, and count its records."""
    attempt = update(progress).where(
        _column.user_hash == user_hash,
        _column.task_type.in_(["STEP", "TUTORIAL"]),
        _column.slug == slug,
        _column.status != SUPERSEDED,
    )
    return connection.execute(attempt.values(status=SUPERSEDED, updated_at=now())).rowcount


def finished_tutorials(ledger: Ledger) -> Iterator[tuple[str, str]]:
    """A user hash and a slug for each attempt that was ever completed."""
    finished = select(_column.user_hash, _column.slug).where(
        _column.task_type == "TUTORIAL", _column.completion_date.is_not(None)
    )
    with ledger.read() as connection:
        yield from connection.execute(finished.execution_options(yield_per=10_000))


def read_preferences(ledger: Ledger, user_hash: str) -> dict[str, str]:
    """Only the fields that are set."""
    with ledger.read() as connection:
        row = connection.execute(_PREFERENCES, {"user": user_hash}).mappings().first()
    return {name: value for name, value in (row or {}).items() if value}


def update_preferences(ledger: Ledger, user_hash: str, changes: Mapping[str, str | None]) -> None:
    first = ledger.insert(preferences).values(user_hash=user_hash, **changes)
    with ledger.write() as connection:
        connection.execute(first.on_conflict_do_update(index_elements=["user_hash"], set_=changes))
