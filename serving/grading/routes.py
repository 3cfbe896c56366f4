"""What learners call: the two graders, their own standing, and flagging a verdict."""

from anyio.to_thread import run_sync
from fastapi import APIRouter, Request, Response

from core.ledger.submissions import flag_latest, standings
from serving.auth.dependencies import CurrentUser
from serving.bodies import BODY_BYTES, read_body, read_json
from serving.errors import ApiError
from serving.grading import publishing
from serving.grading.bodies import (
    AnswerBody,
    CodeBody,
    FlagBody,
    clean_slug,
    read_answer,
    read_code,
    step_of,
)
from serving.grading.grader import grade
from serving.openapi import json_body
from serving.responses import Json
from serving.services import AppServices, CurrentCatalog

router = APIRouter()


@router.post("/api/validate-answer", openapi_extra=json_body(AnswerBody), tags=["Grading"])
async def validate_answer(
    user: CurrentUser, services: AppServices, catalog: CurrentCatalog, request: Request
) -> Response:
    """Grade an answer: `{verdict, summary, hint?}`, or an `errorReason`."""
    answer = read_answer(await read_json(request, limit=BODY_BYTES))
    return Json(await grade(services, catalog, user, answer))


@router.post("/api/codecheck", openapi_extra=json_body(CodeBody), tags=["Grading"])
async def check_code(
    user: CurrentUser, services: AppServices, catalog: CurrentCatalog, request: Request
) -> Response:
    """Review code: `{verdict, summary, correctAspects, suggestions}`, or an `errorReason`."""
    code = read_code(await read_json(request, limit=BODY_BYTES))
    return Json(await grade(services, catalog, user, code))


@router.get("/api/gradingStatus", tags=["Grading"])
def grading_status(user: CurrentUser, services: AppServices, slug: str) -> Response:
    """What the learner has passed in a tutorial, overrides included. A null `questionId` is a code check."""
    found = standings(services.home.ledger, user.id, clean_slug(slug))
    passed = [
        {"stepNumber": step, "questionId": question_id}
        for (step, question_id), standing in found.items()
        if standing.passed
    ]
    return Json({"passed": passed}, headers={"Cache-Control": "no-store"})


@router.post("/api/flagVerdict", openapi_extra=json_body(FlagBody), tags=["Grading"])
async def flag_verdict(user: CurrentUser, services: AppServices, request: Request) -> Response:
    """Ask an admin to look at the learner's latest verdict on a question or code check."""
    body = await read_body(request, FlagBody)
    place = clean_slug(body.tutorial_slug), step_of(body.step_number), body.question_id
    if not await run_sync(flag_latest, services.home.ledger, user.id, *place):
        raise ApiError(404, "submission_not_found")
    return Json({"ok": True})


router.include_router(publishing.router)
