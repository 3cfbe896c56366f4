"""Whether a learner may complete a step."""

from dataclasses import dataclass
from datetime import timedelta
from functools import cached_property

from core.catalog.reader import Catalog
from core.catalog.records import AnswerSpec
from core.grading.exercises import answer_spec, method_of
from core.grading.rules import is_usable
from core.ledger.columns import now
from core.ledger.specs import specs_in_force
from core.ledger.submissions import Standing, standings
from core.models.meter import BudgetExhausted
from core.settings import ChatSettings
from serving.auth.user import User
from serving.grading.deciding import has_model
from serving.services import Services

# How long a failed attempt stands as evidence that grading is failing for its learner.
OUTAGE_WINDOW = timedelta(hours=1)


def step_is_unlocked(
    services: Services, catalog: Catalog, settings: ChatSettings, user: User, slug: str, step_number: int
) -> bool:
    """True once all that the page asks there has passed, or cannot be graded just now. Blocks."""
    page = catalog.page(slug)
    step = next((step for step in page.steps if step["number"] == step_number), {}) if page else {}
    questions = [question["id"] for question in step.get("validation", ()) if question.get("aiGrading")]
    if not questions and "codeCheck" not in step:
        return True
    ledger, graders = services.home.ledger, _Graders(services, settings, user)
    attempts, specs = standings(ledger, user.id, slug), specs_in_force(ledger, slug, catalog.specs(slug))
    for question_id in questions:
        standing = attempts.get((step_number, question_id))
        if standing and standing.passed:
            continue
        if graders.can_grade(answer_spec(specs, step_number, question_id)) and not _failing(standing):
            return False
        # The widget stops at the first question that cannot be graded, so the later ones were never sent.
        break
    if "codeCheck" not in step:
        return True
    standing = attempts.get((step_number, None))
    return bool(standing and standing.passed) or _failing(standing) or not graders.can_check_code()


def _failing(standing: Standing | None) -> bool:
    return bool(
        standing
        and standing.last_error in ("upstream", "schema", "internal")
        and now() - standing.last_tried < OUTAGE_WINDOW
    )


@dataclass(frozen=True)
class _Graders:
    services: Services
    settings: ChatSettings
    user: User

    def can_grade(self, spec: AnswerSpec | None) -> bool:
        if spec is None or self._guests_are_refused:
            return False
        usable = is_usable(spec.rule_type, spec.correct_answer)
        match method_of(spec, all_on_server=self.services.home.config.answers == "server"):
            case "rule":
                return usable
            case "rule_or_model" if usable and not self._has_model:
                return self.settings.validate_answer_enabled
            case "rule_or_model" | "model":
                return self.settings.validate_answer_enabled and self._can_ask_model()
        return False

    def can_check_code(self) -> bool:
        return self.settings.code_check_enabled and not self._guests_are_refused and self._can_ask_model()

    def _can_ask_model(self) -> bool:
        try:
            self.services.home.meter.check_budget(self.settings.daily_token_budget)
        except BudgetExhausted:
            return False
        return self._has_model

    @cached_property
    def _has_model(self) -> bool:
        return has_model(self.services, self.settings)

    @property
    def _guests_are_refused(self) -> bool:
        return self.user.is_guest and self.settings.daily_token_budget is None
