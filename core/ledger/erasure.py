"""Erasing a user. What they wrote is deleted; what they spent stays, without their name."""

from datetime import datetime

from sqlalchemy import Column, Table, Text, delete, insert, select, update
from sqlalchemy.sql.dml import UpdateBase

from core.ledger.calls import model_calls
from core.ledger.columns import UtcTime, metadata, now, serial_id
from core.ledger.database import Ledger
from core.ledger.facts import grading_facts
from core.ledger.progress import lock_name, preferences, progress
from core.ledger.questions import chat_questions
from core.ledger.review import overrides
from core.ledger.submissions import SUBMISSIONS
from core.ledger.verdicts import stored_verdicts

# Tells the warehouse which of its rows must lose their user hash.
erasures = Table(
    "erasures",
    metadata,
    serial_id(),
    Column("created_at", UtcTime, nullable=False),
    Column("user_hash", Text, nullable=False, index=True),
)

DELETED_FROM = (stored_verdicts, progress, preferences)
ANONYMISED_IN = (model_calls, grading_facts)


def erase_user(ledger: Ledger, user_id: str, user_hash: str) -> bool:
    """False if the ledger holds nothing of theirs."""
    with ledger.write("erasures", lock_name(user_hash)) as connection:
        if not sum(connection.execute(each).rowcount for each in _statements(user_id, user_hash)):
            return False
        connection.execute(insert(erasures).values(created_at=now(), user_hash=user_hash))
    if ledger.file:
        with ledger.read() as connection:  # The write-ahead log still holds the pages as they were.
            connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)")
    return True


def erased_since(ledger: Ledger, user_hash: str, moment: datetime) -> bool:
    later = select(erasures.c.id).where(erasures.c.user_hash == user_hash, erasures.c.created_at >= moment)
    with ledger.read() as connection:
        return connection.scalar(later.limit(1)) is not None


def _statements(user_id: str, user_hash: str) -> list[UpdateBase]:
    statements: list[UpdateBase] = []
    for table in SUBMISSIONS.values():
        # Feedback can quote the answer that it is about, whoever gave that answer first.
        their_answers = select(table.c.answerKey).where(table.c.user_ID == user_id)
        statements += [
            delete(stored_verdicts).where(stored_verdicts.c.answer_key.in_(their_answers)),
            update(overrides)
            .where(overrides.c.answer_key.in_(their_answers))
            .values(summary=None, hint=None),
            delete(table).where(table.c.user_ID == user_id),
        ]
    return [
        *statements,
        *(delete(table).filter_by(user_hash=user_hash) for table in DELETED_FROM),
        *(update(table).filter_by(user_hash=user_hash).values(user_hash=None) for table in ANONYMISED_IN),
        update(chat_questions).filter_by(user_hash=user_hash).values(user_hash=None, question=None),
    ]
