"""`POST /chat/stream`."""

import uuid

from fastapi import APIRouter, Request
from sse_starlette import EventSourceResponse

from serving.auth.dependencies import require_user
from serving.chat.admission import admit, enabled_settings
from serving.chat.body import ChatBody, recent_messages
from serving.chat.reply import stream_reply
from serving.chat.tool import ToolContext
from serving.openapi import json_body
from serving.services import AppServices, CurrentCatalog

# A client that stops reading would otherwise keep its model call open.
SEND_SECONDS = 30
HEADERS = {"Content-Type": "text/event-stream", "Cache-Control": "no-cache, no-transform"}

router = APIRouter(tags=["Chat"])


@router.post(
    "/chat/stream",
    response_class=EventSourceResponse,
    openapi_extra=json_body(ChatBody) | {"security": [{"User": []}]},
)
async def chat(request: Request, services: AppServices, catalog: CurrentCatalog) -> EventSourceResponse:
    """Answer the last message, as a stream of `data:` frames that ends with `done` or `error`."""
    settings = await enabled_settings(services)
    user = await require_user(request)
    body, page = await admit(request, services.home, catalog, settings, user)
    context = ToolContext(services, catalog, settings, user, str(uuid.uuid4()), page.scope, page.tutorial)
    reply = stream_reply(context, page, recent_messages(body.messages))
    return EventSourceResponse(reply, headers=HEADERS, sep="\n", send_timeout=SEND_SECONDS)
