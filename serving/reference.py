"""The API's description, for tools and for people."""

from collections import defaultdict

from fastapi import APIRouter, Request, Response

from serving.openapi import describe
from serving.plain_pages import plain_page
from serving.responses import Json

router = APIRouter(include_in_schema=False)


@router.get("/openapi.json")
async def description(request: Request) -> Response:
    return Json(describe(request.app))


@router.get("/docs")
async def manual(request: Request) -> Response:
    api, topics = describe(request.app), defaultdict(list)
    for path, operations in api["paths"].items():
        for method, operation in operations.items():
            topics[operation.get("tags", ["Other"])[0]].append((method, path, operation))
    return plain_page(request, "api.html", api=api, topics=topics)
