"""Model verdicts kept for reuse, and the leases that let one call serve equal answers on every machine."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from sqlalchemy import Column, Connection, Table, Text, bindparam, delete, select, update

from core.grading.feedback import Feedback
from core.ledger.columns import UtcTime, metadata, now
from core.ledger.database import Ledger

# Renewed for as long as the call runs, so this is only how long a killed holder is waited for.
LEASE = timedelta(seconds=6)

stored_verdicts = Table(
    "stored_verdicts",
    metadata,
    Column("key", Text, primary_key=True, comment="Digest of the spec, the prompt, the model and the answer"),
    Column("answer_key", Text, nullable=False, index=True),
    Column("user_hash", Text, nullable=False, index=True, comment="Whose answer the model was asked about"),
    Column("holder", Text, nullable=False, comment="The submission that makes, or made, the call"),
    Column("leased_until", UtcTime, nullable=False),
    Column("feedback", Text, comment="JSON; null until the call has given a verdict"),
)

_SLOT = select(stored_verdicts.c.holder, stored_verdicts.c.leased_until, stored_verdicts.c.feedback).where(
    stored_verdicts.c.key == bindparam("wanted")
)


@dataclass(frozen=True)
class Claim:
    """One submission's bid to be the one that asks the model."""

    key: str
    answer_key: str
    user_hash: str
    holder: str


@dataclass(frozen=True)
class Slot:
    """A verdict, or the live lease of the submission that is fetching it."""

    holder: str
    feedback: Feedback | None


def read_slot(ledger: Ledger, key: str) -> Slot | None:
    with ledger.read() as connection:
        return _slot(connection, key)


def take_lease(ledger: Ledger, claim: Claim) -> Slot:
    """The slot as it then stands: it is the claim's own if the holders are equal."""
    with ledger.write(claim.key) as connection:
        if slot := _slot(connection, claim.key):
            return slot
        _fill_unless_judged(ledger, connection, claim, None)
    return Slot(claim.holder, None)


def renew_lease(ledger: Ledger, claim: Claim) -> None:
    held = update(stored_verdicts).filter_by(key=claim.key, holder=claim.holder)
    with ledger.write(claim.key) as connection:
        connection.execute(held.values(leased_until=_lease_end()))


def end_lease(ledger: Ledger, claim: Claim, feedback: Feedback | None) -> None:
    """Store the verdict, or without one make way for the next submission."""
    with ledger.write(claim.key) as connection:
        if feedback:
            _fill_unless_judged(ledger, connection, claim, feedback.encode())
        else:
            connection.execute(
                delete(stored_verdicts).filter_by(key=claim.key, holder=claim.holder, feedback=None)
            )


def _slot(connection: Connection, key: str) -> Slot | None:
    row = connection.execute(_SLOT, {"wanted": key}).first()
    if row and row.feedback:
        return Slot(row.holder, Feedback.decode(row.feedback))
    return Slot(row.holder, None) if row and row.leased_until > now() else None


def _fill_unless_judged(ledger: Ledger, connection: Connection, claim: Claim, feedback: str | None) -> None:
    values = vars(claim) | {"leased_until": _lease_end(), "feedback": feedback}
    first = ledger.insert(stored_verdicts).values(values)
    connection.execute(
        first.on_conflict_do_update(
            index_elements=["key"], set_=values, where=stored_verdicts.c.feedback.is_(None)
        )
    )


def _lease_end() -> datetime:
    return now() + LEASE
