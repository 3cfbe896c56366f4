"""Reading and changing the settings, and trying them out."""

import logging
from contextlib import aclosing

import anyio
from fastapi import APIRouter, Request, Response

from core.errors import StepwiseError
from core.ledger.settings import InvalidSettings, update_settings
from core.models.chat import ChatModel, ChatRequest, ProviderError
from core.models.meter import Purpose
from core.settings import ChatSettings
from serving.auth.dependencies import AdminUser
from serving.bodies import read_json
from serving.errors import ApiError
from serving.openapi import json_body
from serving.responses import Json
from serving.services import AppServices, Services
from serving.settings import current_settings

log = logging.getLogger(__name__)
router = APIRouter(tags=["Administration"])

BODY_LIMIT = 64 * 1024

_GREETING = ChatRequest([{"role": "user", "content": "Reply with the word OK."}], max_tokens=16)


@router.get("/admin/ChatSettings")
async def show_settings(_: AdminUser, services: AppServices) -> Response:
    """Every setting, with its default where none was set."""
    return Json((await current_settings(services.home)).to_json())


@router.patch("/admin/ChatSettings", openapi_extra=json_body(ChatSettings))
async def change_settings(admin: AdminUser, services: AppServices, request: Request) -> Response:
    """Change the given fields, from the next request on. One bad value changes nothing."""
    changes = await read_json(request, limit=BODY_LIMIT)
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
    try:
        if not (model := services.providers.chat_model(settings)):
            return Json(
                {"ok": False, "error": "No chat model is configured; `stepwise doctor` says how to add one."}
            )
        await _greet(services, model, Purpose("connection-test", user_hash=admin.hash))
    except StepwiseError as error:
        body = error.body if isinstance(error, ProviderError) else ""
        return Json({"ok": False, "error": body or str(error)})
    return Json({"ok": True})


async def _greet(services: Services, model: ChatModel, purpose: Purpose) -> None:
    async with (
        services.home.meter.chat(model.name, _GREETING, purpose) as reply,
        aclosing(model.stream(_GREETING, reply)) as fragments,
    ):
        async for _ in fragments:
            pass


def action_error(status: int, code: str, message: str) -> ApiError:
    return ApiError(status, {"code": code, "message": message})
