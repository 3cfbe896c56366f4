"""What learners asked and the tutorials did not cover."""

from typing import Annotated

from fastapi import APIRouter, Query, Response

from core.ledger.questions import unanswered_questions
from serving.auth.dependencies import AdminUser
from serving.responses import Json
from serving.services import AppServices

router = APIRouter(tags=["Administration"])


@router.get("/admin/unanswered")
def unanswered(
    _: AdminUser,
    services: AppServices,
    limit: Annotated[int, Query(ge=1, le=200)] = 50,
    offset: Annotated[int, Query(ge=0, le=10**9)] = 0,
) -> Response:
    """The questions of the last 90 days for which retrieval found no step, the commonest first."""
    items, total = unanswered_questions(services.home.ledger, limit=limit, offset=offset)
    return Json({"items": items, "total": total, "limit": limit, "offset": offset})
