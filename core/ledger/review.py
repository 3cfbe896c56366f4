"""An admin's review of submissions: listing them, overriding a verdict, and how often that was needed."""

import json
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Column, ColumnElement, RowMapping, Table, Text, bindparam, func, select, tuple_, update

from core.grading.feedback import Feedback, Verdict
from core.ledger.columns import AnyText, metadata, now
from core.ledger.database import Ledger
from core.ledger.facts import grading_facts
from core.ledger.submissions import SUBMISSIONS, Grader, question_of

overrides = Table(
    "overrides",
    metadata,
    Column("answer_key", Text, primary_key=True),
    Column("verdict", Text, nullable=False),
    Column("summary", AnyText, comment="Dropped when a learner who gave this answer is erased"),
    Column("hint", AnyText, comment="Likewise"),
)

REVIEWED = "An instructor has reviewed this answer."

_OVERRIDE = select(overrides).where(overrides.c.answer_key == bindparam("wanted"))


@dataclass(frozen=True)
class Filters:
    """Each one that is set narrows the list. `verdict` is the one first given."""

    grader: Grader | None = None
    slug: str | None = None
    step: int | None = None
    question_id: str | None = None
    verdict: str | None = None
    user_id: str | None = None
    flagged: bool | None = None
    overridden: bool | None = None

    def conditions(self, table: Table) -> list[ColumnElement[bool]]:
        equal = [
            (table.c.tutorialSlug, self.slug),
            (table.c.stepNumber, self.step),
            (question_of(table), self.question_id),
            (table.c.verdict, self.verdict),
            (table.c.user_ID, self.user_id),
        ]
        present = [(table.c.flaggedAt, self.flagged), (table.c.overriddenAt, self.overridden)]
        return [column == value for column, value in equal if value is not None] + [
            column.is_not(None) if wanted else column.is_(None)
            for column, wanted in present
            if wanted is not None
        ]


def find_submission(ledger: Ledger, submission_id: str) -> dict[str, Any] | None:
    with ledger.read() as connection:
        for grader, table in SUBMISSIONS.items():
            if row := connection.execute(select(table).filter_by(ID=submission_id)).mappings().first():
                return _shown(grader, row)
    return None


def list_submissions(
    ledger: Ledger, filters: Filters, limit: int, before: dict[str, Any] | None = None
) -> list[dict[str, Any]]:
    """Newest first, starting after the submission `before`."""
    found = []
    with ledger.read() as connection:
        for grader, table in SUBMISSIONS.items():
            if filters.grader not in (None, grader):
                continue
            query = select(table).where(*filters.conditions(table))
            if before:
                query = query.where(tuple_(table.c.createdAt, table.c.ID) < _position(before))
            newest = query.order_by(table.c.createdAt.desc(), table.c.ID.desc()).limit(limit)
            found += [_shown(grader, row) for row in connection.execute(newest).mappings()]
    return sorted(found, key=_position, reverse=True)[:limit]


def read_override(ledger: Ledger, answer_key: str) -> Feedback | None:
    with ledger.read() as connection:
        row = connection.execute(_OVERRIDE, {"wanted": answer_key}).first()
    return Feedback(row.verdict, row.summary or REVIEWED, (row.hint,) if row.hint else ()) if row else None


def save_override(
    ledger: Ledger, grader: Grader, answer_key: str, verdict: Verdict, summary: str | None, hint: str | None
) -> int:
    """Decide every submission of this answer, past and future. Returns how many there have been."""
    table, decision = SUBMISSIONS[grader], {"verdict": verdict, "summary": summary, "hint": hint}
    same_answer = table.c.answerKey == answer_key
    their_facts = grading_facts.c.submission_id.in_(select(table.c.ID).where(same_answer))
    with ledger.write("overrides") as connection:
        moment = now()
        first = ledger.insert(overrides).values(answer_key=answer_key, **decision)
        connection.execute(first.on_conflict_do_update(index_elements=["answer_key"], set_=decision))
        connection.execute(
            update(grading_facts).where(their_facts).values(override_verdict=verdict, overridden_at=moment)
        )
        decided = update(table).where(same_answer).values(overrideVerdict=verdict, overriddenAt=moment)
        return connection.execute(decided).rowcount


def override_rates(ledger: Ledger) -> list[dict[str, Any]]:
    """For each question, the share of its verdicts that an admin changed, highest first."""
    facts = grading_facts.c
    question = (
        facts.feature,
        facts.tutorial_slug.label("tutorialSlug"),
        facts.step_number.label("stepNumber"),
        facts.question_id.label("questionId"),
    )
    changed = func.count().filter(facts.override_verdict != facts.verdict)
    query = (
        select(*question, func.count().label("submissions"), changed.label("overrides"))
        .where(facts.verdict != "error")
        .group_by(*question)
        .order_by(*question)
    )
    with ledger.read() as connection:
        rows = connection.execute(query).mappings().all()
    rated = [{**row, "rate": round(row["overrides"] / row["submissions"], 4)} for row in rows]
    return sorted(rated, key=lambda row: -row["rate"])


def _shown(grader: Grader, row: RowMapping) -> dict[str, Any]:
    lists = {name: json.loads(row[name] or "[]") for name in ("suggestions", "correctAspects") if name in row}
    return {"feature": grader, **row, **lists}


def _position(submission: dict[str, Any]) -> tuple[Any, ...]:
    return submission["createdAt"], submission["ID"]
