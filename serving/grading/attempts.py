"""All that differs between the two graders: finding the spec, and the shapes of their rows and replies."""

import json
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal

import msgspec

from core.catalog.reader import Catalog
from core.catalog.records import Specs
from core.grading.exercises import (
    Case,
    Method,
    answer_case,
    answer_spec,
    code_case,
    code_spec,
    digest,
    for_learner,
    method_of,
    trimmed_code,
)
from core.grading.feedback import Feedback
from core.grading.rules import follows_rule, trimmed
from core.ledger.submissions import Grader
from serving.grading.bodies import Answer, Code


@dataclass(frozen=True)
class Attempt:
    """A submission joined to its spec. `answer_key` and `case` are set only if there is one to grade by."""

    grader: Grader
    slug: str
    step: int
    method: Method | Literal["question_missing", "spec_missing"]
    columns: dict[str, Any]
    question_id: str | None = None
    # Where a step has several questions, each has a limit of its own.
    limited_apart: bool = False
    answer_key: str | None = None
    case: Callable[[], Case] | None = None
    follows_rule: Callable[[], Awaitable[bool]] | None = None


def public_questions(catalog: Catalog, slug: str, step: int) -> list[dict[str, Any]]:
    page = catalog.page(slug)
    return list(page.steps[step - 1].get("validation", ())) if page and 0 < step <= len(page.steps) else []


def answer_attempt(
    answer: Answer, catalog: Catalog, specs: Specs, user_id: str, *, all_on_server: bool
) -> Attempt:
    slug, step = answer.slug, answer.step
    on_step = [spec.question_id for spec in specs.answers if spec.step_number == step]
    question_id: str | None
    if isinstance(answer.question, str):
        question_id = answer.question
    else:
        ids = [question["id"] for question in public_questions(catalog, slug, step)] or on_step
        question_id = ids[answer.question] if answer.question < len(ids) else None
    columns = {"questionId": question_id, "submittedAnswer": answer.text}
    if not (spec := answer_spec(specs, step, question_id)):
        return Attempt("validate-answer", slug, step, "question_missing", columns)
    spec = for_learner(spec, user_id)
    return Attempt(
        "validate-answer",
        slug,
        step,
        method_of(spec, all_on_server=all_on_server),
        columns | {"questionText": spec.question_text, "correctAnswer": spec.correct_answer},
        question_id=question_id,
        limited_apart=len(on_step) > 1,
        answer_key=digest(slug, spec, trimmed(answer.text)),
        case=partial(answer_case, spec, answer.text),
        follows_rule=partial(follows_rule, spec.rule_type, spec.correct_answer, answer.text),
    )


def code_attempt(code: Code, catalog: Catalog, specs: Specs) -> Attempt:
    slug, step = code.slug, code.step
    columns = {"submittedCode": code.text, "language": code.language}
    if not (spec := code_spec(specs, step)):
        return Attempt("code-check", slug, step, "spec_missing", columns)
    spec = msgspec.structs.replace(spec, language=code.language or spec.language)
    page = catalog.page(slug)
    step_text = page.tutorial.steps[step - 1].body if page and catalog.has_step(slug, step) else ""
    return Attempt(
        "code-check",
        slug,
        step,
        "model",
        columns | {"language": spec.language},
        answer_key=digest(slug, spec, specs.grading_context, trimmed_code(code.text)),
        case=partial(code_case, spec, specs.grading_context, step_text, code.text),
    )


def shown(grader: Grader, feedback: Feedback) -> dict[str, Any]:
    common = {"verdict": feedback.verdict, "summary": feedback.summary}
    if grader == "code-check":
        return common | {"correctAspects": list(feedback.strengths), "suggestions": list(feedback.advice)}
    return common | ({"hint": feedback.advice[0]} if feedback.advice else {})


def feedback_columns(grader: Grader, feedback: Feedback) -> dict[str, Any]:
    fields = shown(grader, feedback)
    return {name: json.dumps(value) if isinstance(value, list) else value for name, value in fields.items()}
