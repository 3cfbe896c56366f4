"""Reviewing submissions, and erasing a user."""

from typing import Annotated, Any, Literal

from anyio.to_thread import run_sync
from fastapi import APIRouter, Depends, Query, Request, Response
from msgspec import Meta, Struct

from core.catalog.reader import Catalog
from core.grading.exercises import answer_secrets, answer_spec, code_secrets, code_spec
from core.grading.feedback import Verdict
from core.grading.leaks import REDACTED, Secrets
from core.ledger.database import Ledger
from core.ledger.erasure import erase_user
from core.ledger.review import Filters, find_submission, list_submissions, override_rates, save_override
from core.ledger.specs import specs_in_force
from core.ledger.submissions import Grader
from parsers.limits import MAX_STEPS
from serving.admin.settings import action_error
from serving.auth.dependencies import AdminUser
from serving.bodies import Body, read_body
from serving.errors import ApiError
from serving.openapi import json_body
from serving.responses import Json
from serving.services import AppServices, CurrentCatalog

router = APIRouter(prefix="/admin", tags=["Administration"])

MAX_SUMMARY, MAX_HINT = 300, 250


class OverrideBody(Struct):
    """On a code check, `hint` is shown as a suggestion."""

    verdict: Verdict
    summary: str | None = None
    hint: str | None = None


class ErasureBody(Struct, rename="camel"):
    sap_id: Annotated[str, Meta(pattern=r"\S")]


async def _filters(
    feature: Grader | None = None,
    slug: Annotated[str | None, Query(alias="tutorialSlug")] = None,
    step: Annotated[int | None, Query(alias="stepNumber", ge=0, le=MAX_STEPS)] = None,
    question_id: Annotated[str | None, Query(alias="questionId")] = None,
    verdict: Literal["pass", "partial", "fail", "error"] | None = None,
    user: str | None = None,
    flagged: bool | None = None,
    overridden: bool | None = None,
) -> Filters:
    slug = (slug or "").strip().lower()
    return Filters(
        feature, slug or None, step, question_id or None, verdict, user or None, flagged, overridden
    )


@router.get("/submissions")
def submissions(
    _: AdminUser,
    services: AppServices,
    filters: Annotated[Filters, Depends(_filters)],
    limit: Annotated[int, Query(ge=1, le=200)] = 50,
    before: str | None = None,
) -> Response:
    """Answers and code, newest first. Pass a page's `next` as `before` for the following one."""
    ledger = services.home.ledger
    found = list_submissions(ledger, filters, limit + 1, _existing(ledger, before) if before else None)
    return Json({"submissions": found[:limit], "next": found[limit - 1]["ID"] if found[limit:] else None})


@router.post("/submissions/{submission_id}/override", openapi_extra=json_body(OverrideBody))
async def override(
    _: AdminUser, services: AppServices, catalog: CurrentCatalog, submission_id: str, request: Request
) -> Response:
    """Decide this answer, for everyone who has given it or will. `applied` counts their submissions."""
    body = await _action_body(request, OverrideBody, "Send a verdict of pass, partial or fail.")
    ledger = services.home.ledger
    summary = (body.summary or "").strip()
    hint = "" if body.verdict == "pass" else (body.hint or "").strip()
    if len(summary) > MAX_SUMMARY or len(hint) > MAX_HINT:
        raise action_error(
            400, "too_long", f"Keep the summary to {MAX_SUMMARY} characters and the hint to {MAX_HINT}."
        )
    submission = await run_sync(_existing, ledger, submission_id)
    if not submission["answerKey"]:
        raise action_error(409, "nothing_to_override", "This submission names no question or code check.")
    secrets = await run_sync(_secrets, ledger, catalog, submission)
    if secrets and REDACTED in await secrets.redact([text for text in (summary, hint) if text]):
        raise action_error(400, "reveals_reference", "Learners will read this, and it gives the answer away.")
    decision = submission["feature"], submission["answerKey"], body.verdict, summary or None, hint or None
    return Json({"ok": True, "applied": await run_sync(save_override, ledger, *decision)})


@router.get("/overrideRates")
def rates(_: AdminUser, services: AppServices) -> Response:
    """For each question and code check, the share of its verdicts that an admin changed."""
    return Json({"questions": override_rates(services.home.ledger)})


@router.post("/anonymizeUser", openapi_extra=json_body(ErasureBody))
async def anonymize_user(_: AdminUser, services: AppServices, request: Request) -> Response:
    """Delete all that a user wrote and did. What they spent stays, without their identity."""
    body = await _action_body(request, ErasureBody, "sapId must be the user's id.")
    home, user_id = services.home, body.sap_id
    await run_sync(home.meter.flush)
    if not await run_sync(erase_user, home.ledger, user_id, home.user_hash(user_id)):
        raise action_error(404, "user_not_found", "Nothing is stored about this user.")
    return Json({"ok": True})


async def _action_body(request: Request, kind: type[Body], advice: str) -> Body:
    try:
        return await read_body(request, kind)
    except ApiError as refusal:
        raise action_error(400, "invalid_body", advice) if refusal.status == 400 else refusal from None


def _existing(ledger: Ledger, submission_id: str) -> dict[str, Any]:
    # An id is printable, and PostgreSQL refuses even to compare some other characters.
    if not (submission_id.isprintable() and (submission := find_submission(ledger, submission_id))):
        raise action_error(404, "submission_not_found", "There is no such submission.")
    return submission


def _secrets(ledger: Ledger, catalog: Catalog, submission: dict[str, Any]) -> Secrets | None:
    slug, step = submission["tutorialSlug"], submission["stepNumber"]
    specs = specs_in_force(ledger, slug, catalog.specs(slug))
    if submission["feature"] == "code-check":
        check = code_spec(specs, step)
        return code_secrets(check, specs.grading_context) if check else None
    question = answer_spec(specs, step, submission["questionId"])
    return answer_secrets(question) if question else None
