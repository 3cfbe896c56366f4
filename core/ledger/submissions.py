"""What learners sent to the graders and what they were told. These rows go when their user is erased."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal

from sqlalchemy import (
    BigInteger,
    Column,
    ColumnElement,
    Index,
    Integer,
    Table,
    Text,
    cast,
    func,
    insert,
    null,
    select,
    update,
)

from core.ledger.columns import AnyText, UtcTime, metadata, now
from core.ledger.database import Ledger
from core.ledger.facts import grading_facts

Grader = Literal["validate-answer", "code-check"]


def _submissions(name: str, *own_columns: Column[str]) -> Table:
    return Table(
        name,
        metadata,
        Column("ID", Text, primary_key=True),
        Column("createdAt", UtcTime, nullable=False, index=True),
        Column("user_ID", AnyText, nullable=False),
        Column("tutorialSlug", AnyText, nullable=False),
        Column("stepNumber", Integer, nullable=False),
        Column("verdict", Text, nullable=False, comment="As first given: pass, partial, fail or error"),
        Column("summary", AnyText),
        Column("modelName", AnyText),
        Column("promptTokens", BigInteger, nullable=False),
        Column("completionTokens", BigInteger, nullable=False),
        Column("latencyMs", Integer, nullable=False),
        Column("errorReason", Text),
        *own_columns,
        Column("gradedBy", Text),
        Column("answerKey", Text, index=True, comment="Shared by equal answers to one version of a spec"),
        Column("flaggedAt", UtcTime),
        Column("overrideVerdict", Text),
        Column("overriddenAt", UtcTime),
        Index(f"{name}_by_user", "user_ID", "stepNumber"),
    )


answer_submissions = _submissions(
    "ValidateAnswerSubmissions",
    Column("questionId", AnyText),
    Column("questionText", AnyText),
    Column("correctAnswer", AnyText),
    Column("submittedAnswer", AnyText, nullable=False),
    Column("hint", AnyText),
    Column("promptVersion", Text),
)
code_submissions = _submissions(
    "CodeCheckSubmissions",
    Column("submittedCode", AnyText, nullable=False),
    Column("language", AnyText),
    Column("suggestions", Text, comment="JSON list"),
    Column("correctAspects", Text, comment="JSON list"),
)
SUBMISSIONS: Mapping[Grader, Table] = {"validate-answer": answer_submissions, "code-check": code_submissions}

_INSERTS = {grader: insert(table) for grader, table in SUBMISSIONS.items()}
_INSERT_FACT = insert(grading_facts)


@dataclass(frozen=True)
class Standing:
    """How a learner stands with one question or code check."""

    passed: bool
    last_error: str | None
    last_tried: datetime


def record_submission(
    ledger: Ledger, grader: Grader, row: Mapping[str, Any], fact: Mapping[str, Any]
) -> None:
    with ledger.write() as connection:
        connection.execute(_INSERTS[grader], row)
        connection.execute(_INSERT_FACT, fact)


def standings(ledger: Ledger, user_id: str, slug: str) -> dict[tuple[int, str | None], Standing]:
    """By step and question id, which is None for the step's code check. Overrides count."""
    found: dict[tuple[int, str | None], Standing] = {}
    with ledger.read() as connection:
        for table in SUBMISSIONS.values():
            verdict = func.coalesce(table.c.overrideVerdict, table.c.verdict)
            attempts = (
                select(
                    table.c.stepNumber, question_of(table), verdict, table.c.errorReason, table.c.createdAt
                )
                .where(table.c.user_ID == user_id, table.c.tutorialSlug == slug)
                .where(table.c.answerKey.is_not(None))
                .order_by(table.c.createdAt)
            )
            for step, question_id, outcome, error, moment in connection.execute(attempts):
                earlier = found.get((step, question_id))
                passed = outcome == "pass" or bool(earlier and earlier.passed)
                found[step, question_id] = Standing(passed, error, moment)
    return found


def flag_latest(ledger: Ledger, user_id: str, slug: str, step: int, question_id: str | None) -> bool:
    """Mark the learner's latest verdict there for review. False if they have had none."""
    table = code_submissions if question_id is None else answer_submissions
    latest = (
        select(table.c.ID)
        .where(table.c.user_ID == user_id, table.c.tutorialSlug == slug, table.c.stepNumber == step)
        .where(question_of(table) == question_id, table.c.verdict != "error")
        .order_by(table.c.createdAt.desc())
        .limit(1)
    )
    with ledger.write() as connection:
        if (submission_id := connection.scalar(latest)) is None:
            return False
        unflagged = update(table).where(submission_id == table.c.ID, table.c.flaggedAt.is_(None))
        connection.execute(unflagged.values(flaggedAt=now()))
    return True


def question_of(table: Table) -> ColumnElement[Any]:
    return table.c.questionId if table is answer_submissions else cast(null(), AnyText)
