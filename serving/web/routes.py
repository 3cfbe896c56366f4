"""Everything that a browser loads as a page or a file."""

from pathlib import Path
from typing import Any

from fastapi import APIRouter, Request, Response
from fastapi.routing import APIRoute
from starlette.datastructures import Headers
from starlette.routing import Match
from starlette.staticfiles import StaticFiles

from serving.web import console, preview, reader
from serving.web.view import PageView

router = APIRouter(include_in_schema=False)

_STATIC = StaticFiles(directory=Path(__file__).with_name("static"))


@router.api_route("/static/{path:path}", methods=["GET", "HEAD"])
async def static_file(request: Request, path: str) -> Response:
    response = await _STATIC.get_response(path, request.scope)
    # Modules import each other by plain names, so a browser must ask whether its copies are still current.
    response.headers["Cache-Control"] = "no-cache"
    response.headers["Vary"] = "Origin"
    return response


class _BrowsersOnly(APIRoute):
    """Leaves other clients their JSON 404 and 405."""

    def matches(self, scope: Any) -> Any:
        wants_page = scope.get("method") == "GET" and "text/html" in Headers(scope=scope).get("accept", "")
        return super().matches(scope) if wants_page else (Match.NONE, {})


_fallback = APIRouter(route_class=_BrowsersOnly)


@_fallback.get("/{path:path}")
def not_found(view: PageView) -> Response:
    return view.not_found()


for _router in (reader.router, console.router, preview.router, _fallback):
    router.include_router(_router)
