"""Sliding limits that hold across workers, machines and restarts."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta

from sqlalchemy import Column, Index, Table, bindparam, delete, insert, select

from core.ledger.columns import AnyText, UtcTime, metadata, now, serial_id
from core.ledger.database import Ledger

admissions = Table(
    "admissions",
    metadata,
    serial_id(),
    Column("bucket", AnyText, nullable=False),
    Column("expires_at", UtcTime, nullable=False),
    Index("admissions_by_bucket", "bucket", "expires_at"),
    # A returned ticket must never name someone else's later row.
    sqlite_autoincrement=True,
)


@dataclass(frozen=True)
class Limit:
    """At most `most` admissions per `window`. Name users in `bucket` by their hash."""

    bucket: str
    most: int
    window: timedelta


class LimitReached(Exception):
    def __init__(self, wait: timedelta) -> None:
        self.retry_after = max(1, math.ceil(wait.total_seconds()))


Ticket = Sequence[int]

# The limit is reached while this row, the `most`-th newest, is still in its window.
_DECIDING_EXPIRY = (
    select(admissions.c.expires_at)
    .where(admissions.c.bucket == bindparam("bucket"), admissions.c.expires_at > bindparam("moment"))
    .order_by(admissions.c.expires_at.desc())
    .offset(bindparam("skip"))
    .limit(1)
)
_ADMIT = insert(admissions).returning(admissions.c.id)


def take(ledger: Ledger, limits: Sequence[Limit]) -> Ticket:
    """Take one admission from every limit, or from none and raise LimitReached."""
    with ledger.write(*(limit.bucket for limit in limits)) as connection:
        moment = now()
        waits = []
        for limit in limits:
            place = {"bucket": limit.bucket, "moment": moment, "skip": limit.most - 1}
            if limit.most <= 0:
                waits.append(limit.window)
            elif expiry := connection.scalar(_DECIDING_EXPIRY, place):
                waits.append(expiry - moment)
        if waits:
            raise LimitReached(max(waits))
        rows = ({"bucket": limit.bucket, "expires_at": moment + limit.window} for limit in limits)
        return [connection.execute(_ADMIT, row).scalar_one() for row in rows]


def give_back(ledger: Ledger, ticket: Ticket) -> None:
    with ledger.write() as connection:
        connection.execute(delete(admissions).where(admissions.c.id.in_(ticket)))


def drop_expired_admissions(ledger: Ledger) -> int:
    with ledger.write() as connection:
        return connection.execute(delete(admissions).where(admissions.c.expires_at <= now())).rowcount
