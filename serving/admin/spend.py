"""What the models cost, from the published warehouse."""

from typing import Annotated, Any

from fastapi import APIRouter, Query

from core.warehouse.reader import NoWarehouse, open_warehouse
from core.warehouse.spend import DEFAULT_DAYS, MOST_DAYS, spend_overview
from serving.auth.dependencies import AdminUser
from serving.services import AppServices

router = APIRouter(tags=["Administration"])


@router.get("/admin/spend")
def spend(
    _: AdminUser, services: AppServices, days: Annotated[int, Query(ge=1, le=MOST_DAYS)] = DEFAULT_DAYS
) -> dict[str, Any]:
    """Daily spend by feature and model, and the calls avoided. Without a warehouse, `notice` says why."""
    try:
        with open_warehouse(services.home) as warehouse:
            return spend_overview(warehouse, days)
    except NoWarehouse as error:
        nothing: dict[str, list[object]] = {name: [] for name in ("byModel", "byDay", "daily", "avoided")}
        return {"refreshedAt": None, "days": days, "total": None, **nothing, "notice": str(error)}
