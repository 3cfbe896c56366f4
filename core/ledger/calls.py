"""One row per model call, and the running total that the daily budget is held to."""

from collections import Counter
from collections.abc import Mapping, Sequence
from datetime import date
from typing import Any

from sqlalchemy import BigInteger, Boolean, Column, Date, Integer, Table, Text, bindparam, insert, select

from core.ledger.columns import AnyText, UtcTime, metadata, now, serial_id
from core.ledger.database import Ledger

BUDGETED_FEATURES = frozenset({"chat", "validate-answer", "code-check"})

model_calls = Table(
    "model_calls",
    metadata,
    serial_id(),
    Column("created_at", UtcTime, nullable=False),
    Column("feature", Text, nullable=False),
    Column("model", AnyText, nullable=False),
    Column("outcome", Text, nullable=False, comment="ok, error or cancelled"),
    Column("prompt_tokens", BigInteger, nullable=False),
    Column("completion_tokens", BigInteger, nullable=False),
    Column("cached_tokens", BigInteger, nullable=False),
    Column("cache_write_tokens", BigInteger, nullable=False),
    Column("estimated", Boolean, nullable=False),
    Column("latency_ms", Integer, nullable=False),
    Column("request_id", Text, comment="For a grading call, the id of its submission"),
    Column("user_hash", Text, index=True),
    Column("tutorial_slug", AnyText),
)

budgeted_tokens = Table(
    "budgeted_tokens",
    metadata,
    Column("day", Date, primary_key=True),
    Column("tokens", BigInteger, nullable=False),
)

_SPENT = select(budgeted_tokens.c.tokens).where(budgeted_tokens.c.day == bindparam("today"))


def record_calls(ledger: Ledger, rows: Sequence[Mapping[str, Any]]) -> None:
    spent = Counter[date]()
    for row in rows:
        if row["feature"] in BUDGETED_FEATURES:
            spent[row["created_at"].date()] += row["prompt_tokens"] + row["completion_tokens"]
    with ledger.write() as connection:
        connection.execute(insert(model_calls), rows)
        for day, tokens in sorted(spent.items()):
            first = ledger.insert(budgeted_tokens).values(day=day, tokens=tokens)
            added = {"tokens": budgeted_tokens.c.tokens + tokens}
            connection.execute(first.on_conflict_do_update(index_elements=["day"], set_=added))


def tokens_spent_today(ledger: Ledger) -> int:
    with ledger.read() as connection:
        return connection.scalar(_SPENT, {"today": now().date()}) or 0
