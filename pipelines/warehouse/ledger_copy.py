"""Bringing the warehouse's copies of the ledger's tables up to date.

The highest id copied so far does not say what is new: PostgreSQL commits ids out of order, rows are
overridden or erased, and a ledger can be restored. So both databases summarise each range of ids, and
only the rows of a range whose summaries differ are read.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import starmap
from pathlib import Path
from typing import Any

import msgspec
import pandas as pd
import sqlalchemy

from core.ledger.columns import now
from core.ledger.database import Ledger
from core.sql import literal
from core.warehouse.reader import Connection

RANGE_SIZE = 4096
RANGES_PER_FILE = 30


@dataclass(frozen=True)
class Copied:
    """`columns` is all that leaves the ledger. `summary` changes whenever one of a range's rows does."""

    table: str
    ledger_table: str
    columns: str
    totals: str
    summary: str


_TOKENS = "count(*), sum(prompt_tokens), sum(completion_tokens)"
_ROWS = "count(*), NULL, NULL"

COPIED = (
    Copied(
        "model_calls",
        "model_calls",
        "id, created_at, feature, model, outcome, prompt_tokens, completion_tokens, cached_tokens,"
        " cache_write_tokens, estimated, latency_ms, request_id, user_hash, tutorial_slug",
        _TOKENS,
        "max(created_at), count(user_hash)",
    ),
    Copied(
        "submissions",
        "grading_facts",
        "id, submission_id, created_at, feature, user_hash, tutorial_slug, step_number, question_id, verdict,"
        " error_reason, graded_by, model, prompt_tokens, completion_tokens, latency_ms, override_verdict,"
        " overridden_at",
        _TOKENS,
        "max(created_at), count(user_hash), max(overridden_at), sum(id * length(override_verdict)),"
        " sum(id) FILTER (WHERE override_verdict = 'pass')",
    ),
    Copied(
        "chat_lookups", "chat_questions", "id, created_at, tutorial_slug, found", _ROWS, "max(created_at)"
    ),
    Copied(
        "progress",
        "progress",
        "id, user_hash, task_type, slug, step_number, attempt_number, status, progress, completion_date,"
        " updated_at",
        _ROWS,
        "max(updated_at), count(completion_date), sum(id * progress), sum(id * length(status))",
    ),
)

# Doing here what the ledger did saves reading every range in which an erased user appears.
_ERASE = """
    UPDATE model_calls SET user_hash = NULL FROM erased WHERE user_hash = hash AND created_at <= erased_at;
    UPDATE submissions SET user_hash = NULL FROM erased WHERE user_hash = hash AND created_at <= erased_at;
    DELETE FROM progress USING erased WHERE user_hash = hash AND updated_at <= erased_at;
"""


@dataclass(frozen=True)
class Loaded:
    rows_read: dict[str, int]
    erased_someone: bool


def load_ledger(ledger: Ledger, draft: Connection, scratch: Path) -> Loaded:
    draft.begin()
    with _one_view(ledger) as view:
        moment = now().replace(tzinfo=None)
        erased_someone = _apply_erasures(view, draft)
        draft.execute("DELETE FROM ledger_totals")
        rows_read = {copied.table: _copy_changes(view, draft, copied, scratch) for copied in COPIED}
    week_start = moment.date() - timedelta(days=7)
    draft.execute("UPDATE refresh SET refreshed_at = ?, week_start = ?", [moment, week_start])
    draft.commit()
    return Loaded(rows_read, erased_someone)


@contextmanager
def _one_view(ledger: Ledger) -> Iterator[sqlalchemy.Connection]:
    """A transaction that sees the ledger at one moment, and blocks no writer."""
    with ledger.read() as view:
        view.exec_driver_sql("BEGIN" if ledger.file else "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
        yield view


def _apply_erasures(view: sqlalchemy.Connection, draft: Connection) -> bool:
    erasures = view.exec_driver_sql("SELECT count(*) FROM erasures").scalar_one()
    if draft.execute("SELECT erasures FROM refresh").fetchall() == [(erasures,)]:
        return False
    if rows := view.exec_driver_sql("SELECT user_hash, max(created_at) FROM erasures GROUP BY 1").all():
        erased = pd.DataFrame(rows, columns=["hash", "erased_at"])
        draft.register("erased", erased.astype({"erased_at": "datetime64[us]"}))
        draft.execute(_ERASE)
        draft.unregister("erased")
    draft.execute("UPDATE refresh SET erasures = ?", [erasures])
    return True


def _copy_changes(view: sqlalchemy.Connection, draft: Connection, copied: Copied, scratch: Path) -> int:
    summary, table = f"{copied.totals}, {copied.summary}", copied.table
    ranges = draft.execute(f"SELECT id - id % {RANGE_SIZE}, {summary} FROM {table} GROUP BY 1").fetchall()
    held = {row[0]: list(row[1:]) for row in ranges}
    next_id = draft.execute(f"SELECT coalesce(max(id) + 1, 0) FROM {table}").fetchall()[0][0]
    summaries, changed = [], []
    for low, high in _ranges(view, copied.ledger_table, next_id):
        rows = f"FROM {copied.ledger_table} WHERE id >= {low} AND id < {high}"
        summaries.append(_comparable(view.exec_driver_sql(f"SELECT {summary} {rows}").one()))
        if held.get(low) == summaries[-1]:
            del held[low]
        else:
            changed.append(rows)
    if held:
        draft.execute(f"DELETE FROM {table} WHERE id - id % {RANGE_SIZE} IN ({', '.join(map(str, held))})")

    totals = [_total([each[position] for each in summaries]) for position in range(3)]
    draft.execute("INSERT INTO ledger_totals VALUES (?, coalesce(?, 0), ?, ?)", [table, *totals])
    return _copy_rows(view, draft, copied, changed, scratch)


def _copy_rows(
    view: sqlalchemy.Connection, draft: Connection, copied: Copied, ranges: list[str], scratch: Path
) -> int:
    """Through a file of JSON lines, which DuckDB loads several times as fast as Python objects."""
    record = msgspec.defstruct("Record", copied.columns.split(", "), gc=False)
    encoder, count = msgspec.json.Encoder(), 0
    for first in range(0, len(ranges), RANGES_PER_FILE):
        with scratch.open("wb") as file:
            for rows in ranges[first : first + RANGES_PER_FILE]:
                found = view.exec_driver_sql(f"SELECT {copied.columns} {rows} ORDER BY id").all()
                file.write(encoder.encode_lines(starmap(record, found)))
                count += len(found)
        draft.execute(f"COPY {copied.table} ({copied.columns}) FROM {literal(scratch)} (FORMAT json)")
    return count


def _ranges(view: sqlalchemy.Connection, table: str, next_id: int) -> Iterator[tuple[int, int]]:
    """Those that hold rows. One ends at `next_id`, so that new rows leave their predecessors' range alone."""
    high = 0
    while (
        first := view.exec_driver_sql(f"SELECT min(id) FROM {table} WHERE id >= {high}").scalar()
    ) is not None:
        start = first - first % RANGE_SIZE
        if first < next_id:
            low, high = start, min(start + RANGE_SIZE, next_id)
        else:
            low, high = max(start, next_id), start + RANGE_SIZE
        yield low, high


def _comparable(summary: Sequence[Any]) -> list[Any]:
    # SQLite keeps times as text.
    return [datetime.fromisoformat(value) if isinstance(value, str) else value for value in summary]


def _total(parts: list[Any]) -> int | None:
    return int(sum(parts)) if parts and None not in parts else None
