"""What every response passes through. Plain ASGI, so that streams are neither buffered nor slowed."""

import logging
from urllib.parse import quote

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from serving.responses import Json

log = logging.getLogger(__name__)

_DEFAULT_HEADERS = {
    b"cache-control": b"no-store",
    b"content-security-policy": b"default-src 'self'; base-uri 'none'; frame-ancestors 'none'",
    b"referrer-policy": b"same-origin",
    b"x-content-type-options": b"nosniff",
}


class SecurityHeaders:
    """A route's own header outranks the default."""

    def __init__(self, app: ASGIApp, *, https: bool) -> None:
        self._app = app
        self._defaults = _DEFAULT_HEADERS | (
            {b"strict-transport-security": b"max-age=31536000"} if https else {}
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_defaults(message: Message) -> None:
            if message["type"] == "http.response.start":
                own = dict(message["headers"])
                missing = (header for header in self._defaults.items() if header[0] not in own)
                message["headers"] = [*message["headers"], *missing]
            await send(message)

        await self._app(scope, receive, send_with_defaults)


class InternalErrors:
    """Starlette's own handler sits outside CORS, where a page on another origin could not read its 500."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        has_started = False

        async def send_and_note(message: Message) -> None:
            nonlocal has_started
            has_started = True
            await send(message)

        try:
            await self._app(scope, receive, send_and_note)
        except Exception:
            log.exception("%s %s failed.", scope["method"], quote(scope["path"]))
            if not has_started:
                await Json({"error": "internal"}, 500)(scope, receive, send)
