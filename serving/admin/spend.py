"""What the models cost, from the published warehouse."""

from typing import Annotated

from fastapi import APIRouter, Query

from core.warehouse.reader import NoWarehouse, read_once
from core.warehouse.spend import DEFAULT_DAYS, MOST_DAYS, spend_overview
from serving.auth.dependencies import AdminUser
from serving.responses import Json
from serving.services import AppServices

router = APIRouter(tags=["Administration"])


@router.get("/admin/spend")
def spend(
    _: AdminUser, services: AppServices, days: Annotated[int, Query(ge=1, le=MOST_DAYS)] = DEFAULT_DAYS
) -> Json:
    """Daily spend by feature and model, and the calls avoided. Without a warehouse, `notice` says why."""
    try:
        return Json(read_once(services.home, spend_overview, days))
    except NoWarehouse as error:
        nothing: dict[str, list[object]] = {name: [] for name in ("byModel", "byDay", "daily", "avoided")}
        return Json({"refreshedAt": None, "days": days, "total": None, **nothing, "notice": str(error)})
