"""Reaching a verdict by the cheapest means that is sure: an override, the rule, the store, the model."""

import logging
from dataclasses import dataclass, field
from typing import Literal

from anyio.to_thread import run_sync

from core.grading.exercises import Case, digest
from core.grading.feedback import Feedback
from core.grading.judge import judge
from core.grading.sharing import share_call
from core.ledger.verdicts import Claim, read_slot
from core.models.chat import ChatModel, ProviderSetupError, Usage
from core.models.meter import BudgetExhausted, Purpose
from core.settings import ChatSettings
from parsers.patterns import PatternError
from serving.grading.attempts import Attempt
from serving.services import Services

log = logging.getLogger(__name__)

RIGHT = Feedback("pass", "That is right.")
WRONG = Feedback("fail", "That is not the answer this question is looking for.")


@dataclass(frozen=True)
class Outcome:
    """`result` is the feedback, or the reason why there is none. Only a call's own request has `usage`."""

    result: Feedback | str
    graded_by: Literal["rule", "model", "stored", "override"] | None = None
    model: str | None = None
    prompt_version: str | None = None
    usage: Usage = field(default_factory=Usage)


@dataclass(frozen=True)
class Admitted:
    """An attempt that is within its limits, and what the ledger said when it was let in."""

    id: str
    user_hash: str
    attempt: Attempt
    settings: ChatSettings
    override: Feedback | None


def has_model(services: Services, settings: ChatSettings) -> bool:
    return services.providers.kind != "none" and not services.providers.needs_deployment(settings)


async def decide(services: Services, admitted: Admitted) -> Outcome:
    attempt, settings = admitted.attempt, admitted.settings
    enabled = (
        settings.code_check_enabled if attempt.grader == "code-check" else settings.validate_answer_enabled
    )
    if not enabled and attempt.method != "rule":
        return Outcome("disabled")
    if attempt.method not in ("rule", "rule_or_model", "model"):
        return Outcome(attempt.method)
    if admitted.override:
        return Outcome(admitted.override, "override")
    follows_rule = await _follows_rule(admitted)
    if follows_rule:
        return Outcome(RIGHT, "rule")
    if attempt.method != "rule" and has_model(services, settings):
        return await _from_model(services, admitted)
    return (
        Outcome("disabled") if attempt.method == "model" or follows_rule is None else Outcome(WRONG, "rule")
    )


async def _follows_rule(admitted: Admitted) -> bool | None:
    """None if there is no rule, or none that works: an invalid pattern is not the learner's mistake."""
    try:
        return await admitted.attempt.follows_rule() if admitted.attempt.follows_rule else None
    except PatternError:
        log.warning("Grading request %s met a spec that cannot be used (code invalid_pattern).", admitted.id)
        return None


async def _from_model(services: Services, admitted: Admitted) -> Outcome:
    home, attempt = services.home, admitted.attempt
    try:
        model = services.providers.chat_model(admitted.settings)
    except ProviderSetupError as error:
        log.error("Grading request %s got no verdict: %s", admitted.id, error)
        return Outcome("upstream")
    assert model
    case, claim, stored = await run_sync(_look_up, services, admitted, model)
    purpose = Purpose(attempt.grader, admitted.id, admitted.user_hash, attempt.slug)
    budget = admitted.settings.daily_token_budget
    try:
        found = stored or await share_call(
            home.ledger, claim, lambda: judge(model, home.meter, case, purpose, budget)
        )
    except BudgetExhausted:
        return Outcome("budget_exhausted")
    if isinstance(found, Feedback):
        return Outcome(found, "stored", model.name, case.prompt.version)
    return Outcome(found.result, "model", model.name, case.prompt.version, found.usage)


def _look_up(services: Services, admitted: Admitted, model: ChatModel) -> tuple[Case, Claim, Feedback | None]:
    attempt = admitted.attempt
    assert attempt.case and attempt.answer_key
    case = attempt.case()
    key = digest(
        attempt.answer_key, model.name, admitted.settings.deployment_id, case.prompt.version, case.messages
    )
    slot = read_slot(services.home.ledger, key)
    return (
        case,
        Claim(key, attempt.answer_key, admitted.user_hash, admitted.id),
        slot.feedback if slot else None,
    )
