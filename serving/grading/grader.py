"""The one path of every answer and code check: limits, spec, verdict, record."""

import asyncio
import logging
import time
import traceback
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any
from uuid import uuid4

from anyio.to_thread import run_sync

from core.catalog.reader import Catalog
from core.grading.exercises import digest
from core.grading.feedback import Feedback
from core.ledger.columns import now
from core.ledger.erasure import erase_user, erased_since
from core.ledger.limits import Limit, LimitReached, Ticket, give_back, take
from core.ledger.review import read_override
from core.ledger.settings import read_settings
from core.ledger.specs import specs_in_force
from core.ledger.submissions import record_submission
from serving.auth.user import User
from serving.errors import ApiError
from serving.grading.attempts import Attempt, answer_attempt, code_attempt, feedback_columns, shown
from serving.grading.bodies import Answer, Code
from serving.grading.deciding import Admitted, Outcome, decide
from serving.services import Services

log = logging.getLogger(__name__)

PER_USER, USER_WINDOW = 30, timedelta(hours=1)
PER_QUESTION, QUESTION_WINDOW = 5, timedelta(minutes=5)

_REFUSALS = {"disabled": 503, "budget_exhausted": 503, "internal": 500}

# The event loop keeps only weak references to its tasks.
_running: set[asyncio.Task[Any]] = set()


async def grade(
    services: Services, catalog: Catalog, user: User, submission: Answer | Code
) -> dict[str, Any]:
    """The reply, once its row is committed. Raises ApiError for a refusal.

    The work outlives a caller that leaves: others may be waiting for its model call, which is paid for.
    """
    task = asyncio.create_task(_Grading(services, catalog, user).run(submission))
    _running.add(task)
    task.add_done_callback(_running.discard)
    if isinstance(reply := await asyncio.shield(task), ApiError):
        raise reply
    return reply


@dataclass(frozen=True)
class _Grading:
    services: Services
    catalog: Catalog
    user: User
    id: str = field(default_factory=lambda: str(uuid4()))
    created_at: datetime = field(default_factory=now)
    started: float = field(default_factory=time.perf_counter)

    async def run(self, submission: Answer | Code) -> dict[str, Any] | ApiError:
        try:
            admitted, ticket = await run_sync(self._admit, submission)
            try:
                outcome = await decide(self.services, admitted)
            except Exception as error:
                outcome = self._failure(error)
            await run_sync(self._record, admitted.attempt, outcome, ticket)
        except LimitReached as limit:
            wait = limit.retry_after
            return ApiError(429, "rate_limited", headers={"Retry-After": str(wait)}, retryAfter=wait)
        except Exception as error:
            outcome = self._failure(error)
        if isinstance(outcome.result, Feedback):
            return shown(admitted.attempt.grader, outcome.result)
        if status := _REFUSALS.get(outcome.result):
            return ApiError(status, outcome.result)
        return {"verdict": "error", "errorReason": outcome.result}

    def _admit(self, submission: Answer | Code) -> tuple[Admitted, Ticket]:
        home, slug = self.services.home, submission.slug
        specs = specs_in_force(home.ledger, slug, self.catalog.specs(slug))
        if isinstance(submission, Code):
            attempt = code_attempt(submission, self.catalog, specs)
        else:
            on_server = home.config.answers == "server"
            attempt = answer_attempt(submission, self.catalog, specs, self.user.id, all_on_server=on_server)
        override = read_override(home.ledger, attempt.answer_key) if attempt.answer_key else None
        admitted = Admitted(self.id, self.user.hash, attempt, read_settings(home.ledger), override)
        return admitted, take(home.ledger, _limits(self.user, attempt))

    def _record(self, attempt: Attempt, outcome: Outcome, ticket: Ticket) -> None:
        ledger = self.services.home.ledger
        row = self._row(attempt, outcome)
        record_submission(ledger, attempt.grader, row, self._fact(attempt, row))
        if row["errorReason"] and not outcome.usage.total:
            give_back(ledger, ticket)
        # An erasure that came while the model was thinking must cover this submission too.
        if outcome.model and erased_since(ledger, self.user.hash, self.created_at):
            erase_user(ledger, self.user.id, self.user.hash)

    def _row(self, attempt: Attempt, outcome: Outcome) -> dict[str, Any]:
        row = attempt.columns | {
            "ID": self.id,
            "createdAt": self.created_at,
            "user_ID": self.user.id,
            "tutorialSlug": attempt.slug,
            "stepNumber": attempt.step,
            "modelName": outcome.model,
            "promptTokens": outcome.usage.prompt_tokens,
            "completionTokens": outcome.usage.completion_tokens,
            "latencyMs": round(1000 * (time.perf_counter() - self.started)),
            "gradedBy": outcome.graded_by,
            "answerKey": attempt.answer_key,
        }
        if attempt.grader == "validate-answer":
            row["promptVersion"] = outcome.prompt_version
        if isinstance(outcome.result, Feedback):
            return row | feedback_columns(attempt.grader, outcome.result) | {"errorReason": None}
        return row | {"verdict": "error", "errorReason": outcome.result}

    def _fact(self, attempt: Attempt, row: dict[str, Any]) -> dict[str, Any]:
        """Facts outlive their user, so they name only what has been published, never what was typed."""
        is_a_step = attempt.answer_key or self.catalog.has_step(attempt.slug, attempt.step)
        return {
            "submission_id": self.id,
            "created_at": self.created_at,
            "feature": attempt.grader,
            "user_hash": self.user.hash,
            "tutorial_slug": attempt.slug if attempt.slug in self.catalog.tutorials else None,
            "step_number": attempt.step if is_a_step else 0,
            "question_id": attempt.question_id,
            "verdict": row["verdict"],
            "error_reason": row["errorReason"],
            "graded_by": row["gradedBy"],
            "model": row["modelName"],
            "prompt_tokens": row["promptTokens"],
            "completion_tokens": row["completionTokens"],
            "latency_ms": row["latencyMs"],
        }

    def _failure(self, error: Exception) -> Outcome:
        """An exception's message can quote an answer or a reference, so it stays out of the log."""
        frames = "".join(traceback.format_tb(error.__traceback__, limit=-3))
        log.error("Grading request %s failed (code %s).\n%s", self.id, type(error).__name__, frames.rstrip())
        return Outcome("internal")


def _limits(user: User, attempt: Attempt) -> list[Limit]:
    question = digest(attempt.slug, attempt.step, attempt.question_id if attempt.limited_apart else None)[:32]
    return [
        limit
        for who, users in user.quotas.items()
        for limit in (
            Limit(f"{attempt.grader}:{who}", users * PER_USER, USER_WINDOW),
            Limit(f"{attempt.grader}:{who}:{question}", users * PER_QUESTION, QUESTION_WINDOW),
        )
    ]
