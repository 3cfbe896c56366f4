"""What anyone may ask."""

from fastapi import APIRouter, Response

from core.settings import SETTINGS_ID
from serving.auth.dependencies import PageAccess
from serving.errors import ApiError
from serving.responses import Json
from serving.services import AppServices, CurrentCatalog
from serving.settings import current_settings

router = APIRouter(tags=["Public"])


@router.head("/healthz", include_in_schema=False)
@router.get("/healthz")
async def health(catalog: CurrentCatalog) -> Response:
    """200 once a catalog is loaded, and 503 `service_starting` until then."""
    return Json({"status": "ok", "catalog": catalog.version})


@router.get("/api/ChatConfig")
async def chat_config(services: AppServices) -> Response:
    """Whether to show the chat panel, and its banner. No other setting is public."""
    settings = await current_settings(services.home)
    return Json({"ID": SETTINGS_ID, "enabled": settings.enabled, "bannerText": settings.banner_text})


@router.get("/api/tutorials/{slug}")
def tutorial(_: PageAccess, slug: str, catalog: CurrentCatalog) -> Response:
    """A tutorial's title, tags and public steps."""
    slug = slug.lower()
    if not (page := catalog.page(slug)):
        raise ApiError(404, "tutorial_not_found")
    card = catalog.tutorials[slug]
    summary = {"slug": slug, "title": card.title, "description": card.description, "tags": card.tags}
    return Json(summary | {"steps": page.steps})
