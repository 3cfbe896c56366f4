"""The development login, which needs no password and so must never be reachable from elsewhere."""

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Receive, Scope, Send

from serving.auth.addresses import host_of, is_loopback
from serving.responses import Json


class LoopbackOnly:
    """Listening on loopback is not enough: a proxy, a tunnel or a rebound DNS name also arrives there."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or all(map(is_loopback, _hosts(scope))):
            await self._app(scope, receive, send)
            return
        message = "With --dev-login, this server answers only to localhost."
        await Json({"error": "forbidden", "message": message}, 403)(scope, receive, send)


def _hosts(scope: Scope) -> list[str]:
    """Every machine that the request says it is from or for."""
    headers = Headers(scope=scope)
    named = [headers.get("host", ""), *headers.getlist("x-forwarded-host")]
    forwarded = (
        headers.getlist("x-forwarded-for") + headers.getlist("x-real-ip") + headers.getlist("forwarded")
    )
    return [
        scope["client"][0] if scope.get("client") else "",
        *(host_of(f"http://{name}") for name in named),
        *(address.strip() for line in forwarded for address in line.split(",")),
    ]
