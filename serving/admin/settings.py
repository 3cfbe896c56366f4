"""Reading and changing the settings, and trying them out."""

import logging

import anyio
from fastapi import APIRouter, Request, Response

from core.ledger.settings import InvalidSettings, update_settings
from core.settings import ChatSettings
from serving.admin.connection import connection_failure
from serving.auth.dependencies import AdminUser
from serving.bodies import BODY_BYTES, read_json
from serving.errors import ApiError
from serving.openapi import json_body
from serving.responses import Json
from serving.services import AppServices
from serving.settings import current_settings

log = logging.getLogger(__name__)
router = APIRouter(tags=["Administration"])


@router.get("/admin/ChatSettings")
async def show_settings(_: AdminUser, services: AppServices) -> Response:
    """Every setting, with its default where none was set."""
    return Json((await current_settings(services.home)).to_json())


@router.patch("/admin/ChatSettings", openapi_extra=json_body(ChatSettings))
async def change_settings(admin: AdminUser, services: AppServices, request: Request) -> Response:
    """Change the given fields, from the next request on. One bad value changes nothing."""
    changes = await read_json(request, limit=BODY_BYTES)
    if not isinstance(changes, dict):
        raise action_error(400, "invalid_body", "Send a JSON object of the settings to change.")
    try:
        settings = await anyio.to_thread.run_sync(update_settings, services.home.ledger, changes)
    except InvalidSettings as error:
        raise action_error(400, "invalid_settings", str(error)) from error
    log.info("Admin %s changed the settings: %s.", admin.hash[:8], ", ".join(changes) or "none")
    return Json(settings.to_json())


@router.post("/admin/ChatSettings/AdminService.testConnection")
async def test_connection(admin: AdminUser, services: AppServices) -> Response:
    """Make one short, metered call to the chat model. On failure, `error` is the provider's answer."""
    settings = await current_settings(services.home)
    failure = await connection_failure(services.home, services.providers, settings, admin.hash)
    return Json({"ok": False, "error": failure} if failure else {"ok": True})


def action_error(status: int, code: str, message: str) -> ApiError:
    return ApiError(status, {"code": code, "message": message})
