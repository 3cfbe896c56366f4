"""Specs sent by a publish script. They change how a tutorial is graded, never what its page shows."""

import logging
from collections import defaultdict
from collections.abc import Callable
from typing import Any, Literal

from anyio.to_thread import run_sync
from fastapi import APIRouter, Request, Response
from msgspec import Struct
from sqlalchemy.exc import SQLAlchemyError

from core.catalog.reader import Catalog
from core.catalog.records import AnswerSpec, CodeSpec
from core.ledger.database import Ledger, LedgerUnavailable
from core.ledger.specs import replace_answer_specs, upsert_code_specs
from serving.auth.dependencies import Publisher
from serving.bodies import convert, read_body
from serving.errors import ApiError
from serving.grading.bodies import clean_slug, size_of, step_of
from serving.openapi import json_body
from serving.responses import Json
from serving.services import AppServices, CurrentCatalog

log = logging.getLogger(__name__)
router = APIRouter(tags=["Publishing"])

SPECS_BYTES = 5 * 2**20
MAX_TEXT_BYTES = 10_000


class SentAnswerSpec(Struct, rename="camel"):
    step_number: float
    question_id: str
    question_text: str
    correct_answer: str
    rule_type: str
    ai_grading: bool = True
    grading: Literal["ai-judged", "rule"] | None = None
    grading_context: str | None = None


class SentCodeSpec(Struct, rename="camel"):
    slug: str
    step_number: float
    goal: str
    language: str | None = None
    hints: tuple[str, ...] | None = None
    reference_solution: str | None = None


class Sidecar(Struct):
    slug: str
    specs: list[SentAnswerSpec]


class CodeSpecs(Struct):
    specs: list[SentCodeSpec]


class _Envelope(Struct):
    """A fault out here is `invalid_body`; one inside a spec is `invalid_spec`."""

    specs: list[Any]
    slug: Any = None


@router.post("/content/validate-answer-specs", openapi_extra=json_body(Sidecar))
async def publish_answer_specs(
    _: Publisher, services: AppServices, catalog: CurrentCatalog, request: Request
) -> Response:
    """Replace one tutorial's server-graded questions. An empty list clears them."""
    body = await read_body(request, _Envelope, limit=SPECS_BYTES)
    return Json(await run_sync(_replace_answers, services.home.ledger, catalog, body))


@router.post("/content/code-check-specs", openapi_extra=json_body(CodeSpecs))
async def publish_code_specs(
    _: Publisher, services: AppServices, catalog: CurrentCatalog, request: Request
) -> Response:
    """Add or replace code checks, by tutorial and step. `skipped` lists the unknown slugs."""
    body = await read_body(request, _Envelope, limit=SPECS_BYTES)
    return Json(await run_sync(_upsert_code, services.home.ledger, catalog, body))


def _replace_answers(ledger: Ledger, catalog: Catalog, body: _Envelope) -> dict[str, Any]:
    slug, specs = clean_slug(convert(body.slug, str)), dict[tuple[int, str], AnswerSpec]()
    for spec in map(_answer_spec, body.specs):
        if (key := (spec.step_number, spec.question_id)) in specs:
            raise ApiError(
                400, "duplicate_spec_key", stepNumber=spec.step_number, questionId=spec.question_id
            )
        specs[key] = spec
    if (authored := catalog.specs(slug)) is None:
        raise ApiError(404, "tutorial_not_found")
    _store(
        lambda: replace_answer_specs(ledger, slug, authored.revision, list(specs.values())),
        ApiError(500, "internal"),
    )
    return {"ok": True, "count": len(specs)}


def _upsert_code(ledger: Ledger, catalog: Catalog, body: _Envelope) -> dict[str, Any]:
    known: dict[tuple[str, str], list[CodeSpec]] = defaultdict(list)
    skipped: dict[str, None] = {}
    for slug, spec in map(_code_spec, body.specs):
        if authored := catalog.specs(slug):
            known[slug, authored.revision].append(spec)
        else:
            skipped[slug] = None
    failure = ApiError(500, "persist_failed", message="The specs could not be stored, and none has changed.")
    _store(lambda: upsert_code_specs(ledger, known), failure)
    return {"upserted": sum(map(len, known.values())), "skipped": list(skipped)}


def _answer_spec(value: object) -> AnswerSpec:
    sent = convert(value, SentAnswerSpec, "invalid_spec")
    if not step_of(sent.step_number) or not sent.question_id.strip():
        raise ApiError(400, "invalid_spec")
    if max(size_of(sent.question_text), size_of(sent.correct_answer)) > MAX_TEXT_BYTES:
        raise ApiError(400, "too_long")
    return AnswerSpec(
        step_number=step_of(sent.step_number),
        question_id=sent.question_id,
        question_text=sent.question_text,
        correct_answer=sent.correct_answer,
        rule_type=sent.rule_type.strip().lower(),
        ai_grading=sent.ai_grading,
        grading=sent.grading,
        grading_context=sent.grading_context,
    )


def _code_spec(value: object) -> tuple[str, CodeSpec]:
    sent = convert(value, SentCodeSpec, "invalid_spec")
    if not (sent.slug.strip() and step_of(sent.step_number) and sent.goal.strip()):
        raise ApiError(400, "invalid_spec")
    return clean_slug(sent.slug), CodeSpec(
        step_number=step_of(sent.step_number),
        goal=sent.goal,
        language=sent.language,
        hints=sent.hints or (),
        reference_solution=sent.reference_solution,
    )


def _store(write: Callable[[], None], failure: ApiError) -> None:
    try:
        write()
    except (LedgerUnavailable, SQLAlchemyError) as error:
        log.error("Published specs could not be stored (code %s).", type(error).__name__)
        raise failure from None
