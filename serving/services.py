"""What routes are given."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import Depends, Request

from core.catalog.reader import Catalog
from core.catalog.watcher import CatalogWatcher
from core.home import Home
from core.models.providers import Providers
from serving.errors import ApiError


@dataclass(frozen=True)
class Services:
    """One per worker process."""

    home: Home
    catalogs: CatalogWatcher
    providers: Providers


async def _services(request: Request) -> Services:
    services: Services = request.app.state.services
    return services


async def _catalog(request: Request) -> Catalog:
    if (catalog := (await _services(request)).catalogs.current) is None:
        raise ApiError(503, "service_starting")
    return catalog


AppServices = Annotated[Services, Depends(_services)]
# Taken once, so that a request reads one snapshot from start to end.
CurrentCatalog = Annotated[Catalog, Depends(_catalog)]
