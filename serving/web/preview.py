"""The server's side of `stepwise preview`: pages ask whether they are out of date."""

import hashlib

import msgspec
from fastapi import APIRouter, Request, Response

from core.pages.preview import Preview, read_preview
from serving.auth.gate import gate_of
from serving.errors import ApiError
from serving.responses import Json
from serving.services import AppServices

router = APIRouter()


def preview_of(request: Request) -> Preview | None:
    gate = gate_of(request)
    return read_preview(gate.home) if gate.dev_login else None


def revision(preview: Preview, served_version: str | None) -> str:
    """Changes whenever a page could look different."""
    return hashlib.sha256(msgspec.json.encode([preview, served_version])).hexdigest()[:16]


@router.get("/preview/revision")
async def current_revision(request: Request, services: AppServices) -> Response:
    if not (preview := preview_of(request)):
        raise ApiError(404, "not_found")
    served = services.catalogs.current.version if services.catalogs.current else None
    # While the server is still opening the new catalog, a reload would only have to be repeated.
    return Json({"revision": revision(preview, served), "settled": preview.version == served})
