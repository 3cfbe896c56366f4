"""Progress, preferences, branches and paths over HTTP. Each acts for the signed-in learner alone."""

from typing import Annotated, Literal

import anyio
import msgspec
from fastapi import APIRouter, Depends, Query, Request
from msgspec import UNSET, Meta, Struct, UnsetType

from core.catalog.reader import Catalog
from core.ledger.progress import read_preferences, update_preferences
from core.ledger.settings import read_settings
from parsers.conditions import Learner
from serving.auth.dependencies import CurrentUser, MaybeUser, require_page_access
from serving.auth.user import User
from serving.bodies import read_body
from serving.errors import ApiError
from serving.grading.gate import step_is_unlocked
from serving.guide.attempts import complete_step, reset_tutorial
from serving.guide.branches import recommend
from serving.guide.history import read_history, read_learner
from serving.guide.path_request import PathRequest
from serving.guide.status import overview
from serving.openapi import json_body
from serving.responses import Json
from serving.services import AppServices, CurrentCatalog, Services

router = APIRouter(prefix="/api", tags=["Guidance"])

POINTS_PER_STEP = 10

_AS_PAGES = [Depends(require_page_access)]


class TutorialBody(Struct, rename="camel"):
    slug: Annotated[str, Meta(min_length=1)]


class StepBody(TutorialBody):
    step_number: Annotated[int, Meta(ge=1)]


class Preferences(Struct):
    deployment: Literal["cloud", "onprem"] | UnsetType | None = UNSET
    role: Literal["developer", "architect", "sysadmin", "student"] | UnsetType | None = UNSET


@router.post("/completeStep", openapi_extra=json_body(StepBody))
async def complete(
    request: Request, user: CurrentUser, services: AppServices, catalog: CurrentCatalog
) -> Json:
    """Mark a step as done, once its server-graded questions and code check have passed."""
    body = await read_body(request, StepBody)
    slug = _tutorial(catalog, body.slug)
    if not catalog.has_step(slug, body.step_number):
        raise ApiError(404, "step_not_found")
    steps = await anyio.to_thread.run_sync(_complete, services, catalog, user, slug, body.step_number)
    return Json({"completedSteps": steps, "points": POINTS_PER_STEP * len(steps)})


@router.post("/resetTutorialProgress", openapi_extra=json_body(TutorialBody))
async def reset(request: Request, user: CurrentUser, services: AppServices, catalog: CurrentCatalog) -> Json:
    """Start a tutorial afresh. Earlier completions still count."""
    slug = _tutorial(catalog, (await read_body(request, TutorialBody)).slug)
    return Json(
        await anyio.to_thread.run_sync(reset_tutorial, services.home.ledger, catalog, user.hash, slug)
    )


@router.get("/progress")
def all_progress(user: CurrentUser, services: AppServices, catalog: CurrentCatalog) -> Json:
    """The status of every tutorial begun, and the completed groups and missions."""
    return Json(overview(read_history(services.home.ledger, catalog, user.hash)))


@router.get("/progress/{slug}")
def tutorial_progress(slug: str, user: CurrentUser, services: AppServices, catalog: CurrentCatalog) -> Json:
    """The current attempt at one tutorial."""
    slug = _tutorial(catalog, slug)
    history = read_history(services.home.ledger, catalog, user.hash, slug)
    return Json(
        {
            "completedSteps": history.steps(slug),
            "progressPercent": history.percent(slug),
            "attemptNumber": history.attempt(slug),
        }
    )


@router.get("/learningPreferences")
def learning_preferences(user: CurrentUser, services: AppServices) -> Json:
    """The profile that branch conditions read."""
    stored = read_preferences(services.home.ledger, user.hash)
    return Json(dict.fromkeys(Preferences.__struct_fields__) | stored)


@router.post("/setLearningPreferences", openapi_extra=json_body(Preferences))
async def set_learning_preferences(request: Request, user: CurrentUser, services: AppServices) -> Json:
    """Change the fields that are given. Null clears one."""
    if changes := msgspec.to_builtins(await read_body(request, Preferences)):
        await anyio.to_thread.run_sync(update_preferences, services.home.ledger, user.hash, changes)
    return await anyio.to_thread.run_sync(learning_preferences, user, services)


@router.get("/branchRecommendation", dependencies=_AS_PAGES)
def branch_recommendation(
    user: MaybeUser,
    services: AppServices,
    catalog: CurrentCatalog,
    tutorial: Annotated[str, Query(alias="tutorialSlug")] = "",
    mission: Annotated[str, Query(alias="missionSlug")] = "",
    point: Annotated[str, Query(alias="branchPointId")] = "",
) -> Json:
    """The branches, alternatives and skips that fit the learner; the defaults for a visitor."""
    learner = read_learner(services.home.ledger, catalog, user.hash) if user else Learner()
    result = recommend(catalog, learner, tutorial.strip().lower(), mission.strip().lower(), point.strip())
    return Json(result, 400 if "error" in result else 200)


@router.get("/learningPath", dependencies=_AS_PAGES)
async def learning_path(
    user: MaybeUser,
    services: AppServices,
    catalog: CurrentCatalog,
    target: Annotated[str, Query(alias="toSlug")],
    start: Annotated[str, Query(alias="fromSlug")] = "",
) -> Json:
    """What to learn on the way to a tutorial or, where `endsAtTarget` is false, what is related."""
    slug, from_slug = _tutorial(catalog, target), _tutorial(catalog, start) if start else None
    path = PathRequest(services.home, catalog, user.hash if user else None, slug, from_slug, reported=False)
    await path.find()
    if path.error:
        raise ApiError(503, "path_unavailable")
    return Json({"steps": path.steps, "endsAtTarget": bool(path.steps) and path.steps[-1]["slug"] == slug})


def _complete(services: Services, catalog: Catalog, user: User, slug: str, number: int) -> list[int]:
    ledger = services.home.ledger
    if step_is_unlocked(services, catalog, read_settings(ledger), user, slug, number):
        return complete_step(ledger, catalog, user.hash, slug, number)
    # A step that was completed while grading was off stays so.
    if number in (steps := read_history(ledger, catalog, user.hash, slug).steps(slug)):
        return steps
    raise ApiError(409, "validation_required")


def _tutorial(catalog: Catalog, given: str) -> str:
    if (slug := given.strip().lower()) not in catalog.tutorials:
        raise ApiError(404, "tutorial_not_found")
    return slug
