"""Assembles the application."""

import gc
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from importlib.metadata import version

import anyio
from fastapi import FastAPI
from fastapi.middleware.cors import CORSMiddleware
from uvicorn.middleware.proxy_headers import ProxyHeadersMiddleware

from core.catalog.watcher import CatalogWatcher
from core.home import Home
from core.models.providers import Providers
from serving import public, reference
from serving.admin import publishing, settings, spend, submissions, unanswered
from serving.auth import routes as auth
from serving.auth.dependencies import CSRF_HEADER
from serving.auth.development import LoopbackOnly
from serving.auth.gate import Gate
from serving.chat import routes as chat
from serving.failures import add_failure_handlers
from serving.grading import routes as grading
from serving.guide import routes as guide
from serving.middleware import InternalErrors, SecurityHeaders
from serving.responses import Json
from serving.services import Services
from serving.web import routes as web

# Routes are tried in order: the busiest first, and the pages, with their wide patterns, last.
_ROUTED = (
    chat,
    public,
    auth,
    grading,
    guide,
    settings,
    publishing,
    spend,
    submissions,
    unanswered,
    reference,
    web,
)


def create_app(home: Home, *, dev_login: bool = False) -> FastAPI:
    app = FastAPI(
        title="Stepwise",
        summary="A cited assistant and a discreet grader for tutorials.",
        version=version("stepwise"),
        default_response_class=Json,
        openapi_url=None,
        lifespan=_lifespan,
    )
    app.state.services = Services(home, CatalogWatcher(home), Providers(home))
    app.state.gate = gate = Gate(home, dev_login=dev_login)
    for module in _ROUTED:
        app.include_router(module.router)
    add_failure_handlers(app)
    _add_middleware(app, gate)
    return app


def _add_middleware(app: FastAPI, gate: Gate) -> None:
    """From the innermost to the outermost."""
    app.add_middleware(InternalErrors)
    if gate.allowed_origins:
        app.add_middleware(
            CORSMiddleware,
            allow_origins=gate.allowed_origins,
            allow_credentials=True,
            allow_methods=("GET", "HEAD", "POST", "PATCH"),
            allow_headers=("authorization", CSRF_HEADER),
            expose_headers=(CSRF_HEADER, "retry-after"),
        )
    if gate.trusted_proxies:
        app.add_middleware(ProxyHeadersMiddleware, trusted_hosts=gate.trusted_proxies)
    if gate.dev_login:
        app.add_middleware(LoopbackOnly)
    app.add_middleware(SecurityHeaders, https=(gate.public_url or "").startswith("https:"))


@asynccontextmanager
async def _lifespan(app: FastAPI) -> AsyncIterator[None]:
    services: Services = app.state.services
    logouts = app.state.gate.logouts
    await anyio.to_thread.run_sync(logouts.refresh)
    await anyio.to_thread.run_sync(_warm_up, services)
    services.catalogs.start()
    try:
        async with anyio.create_task_group() as background:
            background.start_soon(logouts.follow)
            yield
            background.cancel_scope.cancel()
    finally:
        await anyio.to_thread.run_sync(services.home.meter.flush)
        await services.providers.aclose()
        await anyio.to_thread.run_sync(services.catalogs.stop)


def _warm_up(services: Services) -> None:
    """Before the first request is taken, so that a restart refuses nobody."""
    services.providers.warm_up()
    # Full collections would otherwise walk every imported module, and stall all streams meanwhile.
    gc.freeze()
    with suppress(Exception):  # The watcher tries again, and logs what is wrong.
        services.catalogs.refresh()
