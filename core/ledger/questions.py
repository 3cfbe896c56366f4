"""What chat looked up, and the questions for which it found no step."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from msgspec import Struct
from sqlalchemy import Boolean, Column, Index, Table, Text, func, insert, select, update

from core.ledger.columns import AnyText, UtcTime, metadata, now, serial_id
from core.ledger.database import Ledger

KEPT_FOR = timedelta(days=90)
MAX_QUESTION_CHARACTERS = 500

chat_questions = Table(
    "chat_questions",
    metadata,
    serial_id(),
    Column("created_at", UtcTime, nullable=False),
    Column("tutorial_slug", AnyText, comment="The open tutorial, if it is a published one"),
    Column("found", Boolean, nullable=False),
    Column("user_hash", Text, index=True, comment="Kept only beside a question's text"),
    Column("question", AnyText, comment="Kept only if nothing was found, for 90 days"),
    Index("chat_questions_by_outcome", "found", "created_at"),
)

_INSERT = insert(chat_questions)
_UNANSWERED = ~chat_questions.c.found & chat_questions.c.question.is_not(None)


@dataclass(frozen=True)
class Lookup:
    question: str
    found: bool


class Unanswered(Struct, frozen=True, rename="camel"):
    """One question, however it was capitalised, and the tutorials that were open when it was asked."""

    question: str
    count: int
    learners: int
    last_asked_at: datetime
    tutorial_slugs: list[str]


def record_lookups(ledger: Ledger, lookups: Sequence[Lookup], user_hash: str, slug: str | None) -> None:
    rows = [
        {
            "created_at": now(),
            "tutorial_slug": slug,
            "found": lookup.found,
            "user_hash": None if lookup.found else user_hash,
            "question": None if lookup.found else " ".join(lookup.question.split())[:MAX_QUESTION_CHARACTERS],
        }
        for lookup in lookups
    ]
    with ledger.write() as connection:
        connection.execute(_INSERT, rows)


def unanswered_questions(ledger: Ledger, *, limit: int, offset: int) -> tuple[list[Unanswered], int]:
    """One page, the commonest first, and the number of questions on all pages."""
    row = chat_questions.c
    wording = func.lower(func.rtrim(row.question, "?!. "), type_=AnyText).label("wording")
    asked = select(chat_questions, wording).where(_UNANSWERED, row.created_at > now() - KEPT_FOR).subquery()
    times, latest = func.count(), func.max(asked.c.created_at)
    learners = func.count(asked.c.user_hash.distinct())
    groups = select(asked.c.wording, func.min(asked.c.question), times, learners, latest)
    groups = groups.group_by(asked.c.wording).order_by(times.desc(), latest.desc(), asked.c.wording)
    slugs = defaultdict(list)
    with ledger.read() as connection:
        total = connection.scalar(select(func.count(asked.c.wording.distinct()))) or 0
        page = connection.execute(groups.limit(limit).offset(offset)).all()
        places = select(asked.c.wording, asked.c.tutorial_slug).distinct().order_by(asked.c.tutorial_slug)
        on_page = asked.c.wording.in_([group.wording for group in page])
        for key, slug in connection.execute(places.where(on_page, asked.c.tutorial_slug.is_not(None))):
            slugs[key].append(slug)
    return [Unanswered(text, count, users, last, slugs[key]) for key, text, count, users, last in page], total


def forget_old_questions(ledger: Ledger) -> int:
    """Drop the text and the asker of old questions. That nothing was found stays, as a count."""
    old = update(chat_questions).where(_UNANSWERED, chat_questions.c.created_at <= now() - KEPT_FOR)
    with ledger.write() as connection:
        return connection.execute(old.values(question=None, user_hash=None)).rowcount
