"""Asking for an ingest run, and seeing how far the embeddings have got."""

import logging
from typing import Any

from fastapi import APIRouter, Response

from core.catalog.reader import Catalog
from core.catalog.records import Coverage
from core.errors import StepwiseError
from core.home import Home
from core.ledger.runs import last_run, request_run
from core.ledger.settings import read_settings
from serving.admin.settings import action_error
from serving.auth.dependencies import AdminUser, Publisher
from serving.errors import ApiError
from serving.responses import Json
from serving.services import AppServices

log = logging.getLogger(__name__)
router = APIRouter()


@router.post("/content/publish", status_code=202, tags=["Publishing"])
def publish(_: Publisher, services: AppServices) -> Response:
    """Request an ingest run, for a content repository's CI. Requests that arrive together share one."""
    request_run(services.home.ledger, "publish")
    return Json({"queued": True}, 202)


@router.post("/admin/ChatSettings/AdminService.seedEmbeddings", tags=["Administration"])
def seed_embeddings(_: AdminUser, services: AppServices) -> Response:
    """Request a run that embeds whatever is missing or stale."""
    if not read_settings(services.home.ledger).rag_enabled:
        raise action_error(400, "rag_disabled", "Switch ragEnabled on before seeding embeddings.")
    catalog = services.catalogs.current
    if not (catalog and catalog.tutorials):
        raise action_error(
            409, "no_active_content", "Nothing is published yet; run `stepwise ingest SOURCE`."
        )
    request_run(services.home.ledger, "seed")
    return Json({"queued": True, "activeSlugs": len(catalog.tutorials)})


@router.get("/admin/embeddings/stats", tags=["Administration"])
def embedding_stats(_: AdminUser, services: AppServices) -> Response:
    """How many published steps have vectors, and the latest run."""
    try:
        return Json(_stats(services.home, services.catalogs.current))
    except StepwiseError as error:
        log.error("%s", error)
        raise ApiError(500, "stats_failed") from error


def _stats(home: Home, catalog: Catalog | None) -> dict[str, Any]:
    coverage = catalog.coverage if catalog else Coverage(0, 0, 0, 0)
    # A catalog is published whole, so only a change of model can leave its vectors behind.
    is_stale = catalog and catalog.manifest.model != read_settings(home.ledger).embedding
    run = last_run(home.ledger)
    return {
        "activeManifest": catalog and catalog.version,
        "slugs": coverage.tutorials,
        "slugsWithEmbeddings": coverage.embedded_tutorials,
        "totalSteps": coverage.steps,
        "embeddedSteps": coverage.embedded_steps,
        "missing": coverage.steps - coverage.embedded_steps,
        "stale": coverage.embedded_steps if is_stale else 0,
        "lastRun": run and {"startedAt": run.started_at, "status": run.status, "initiator": run.initiator},
    }
