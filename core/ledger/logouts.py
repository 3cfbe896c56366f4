"""Logins that were ended early. A copy of their cookie would otherwise stay good until it expires."""

from datetime import datetime, timedelta

from sqlalchemy import Column, Table, Text, delete, select

from core.ledger.columns import UtcTime, metadata, now
from core.ledger.database import Ledger

logouts = Table(
    "logouts",
    metadata,
    Column("login_id", Text, primary_key=True, comment="Random, and tied to no user"),
    Column("ended_at", UtcTime, nullable=False, index=True),
)


def record_logout(ledger: Ledger, login_id: str, *, keep: timedelta) -> None:
    with ledger.write("logouts") as connection:
        connection.execute(delete(logouts).where(logouts.c.ended_at < now() - keep))
        ended = ledger.insert(logouts).values(login_id=login_id, ended_at=now())
        connection.execute(ended.on_conflict_do_nothing())


def logouts_since(ledger: Ledger, moment: datetime) -> list[str]:
    with ledger.read() as connection:
        return list(connection.scalars(select(logouts.c.login_id).where(logouts.c.ended_at >= moment)))
