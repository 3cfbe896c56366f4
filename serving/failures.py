"""What a client is told when its request fails."""

import logging
from http import HTTPStatus

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import RedirectResponse
from starlette.exceptions import HTTPException

from core.ledger.database import LedgerUnavailable
from core.store import UnreadableFile
from serving.auth.dependencies import SignInFirst
from serving.auth.issuer import IssuerUnavailable
from serving.errors import ApiError
from serving.responses import Json

log = logging.getLogger(__name__)

_OUTAGES: dict[type[Exception], tuple[str, str]] = {
    LedgerUnavailable: ("ledger_unavailable", "The database is unavailable; try again shortly."),
    UnreadableFile: ("content_unavailable", "A published file is missing or damaged."),
    IssuerUnavailable: ("issuer_unavailable", "The identity provider cannot be reached; try again shortly."),
}


def add_failure_handlers(app: FastAPI) -> None:
    app.exception_handler(ApiError)(_refused)
    app.exception_handler(SignInFirst)(_sign_in_first)
    app.exception_handler(HTTPException)(_unrouted)
    app.exception_handler(RequestValidationError)(_invalid)
    for kind in _OUTAGES:
        app.exception_handler(kind)(_unavailable)


async def _refused(_: Request, error: ApiError) -> Response:
    return Json(error.body, error.status, error.headers)


async def _sign_in_first(_: Request, error: SignInFirst) -> Response:
    return RedirectResponse(error.login_url, 302)


async def _unrouted(_: Request, error: HTTPException) -> Response:
    code = "invalid_body" if error.status_code == 400 else HTTPStatus(error.status_code).name.lower()
    return Json({"error": code}, error.status_code, error.headers)


async def _invalid(_: Request, error: RequestValidationError) -> Response:
    return Json({"error": "invalid_body"}, 400)


async def _unavailable(_: Request, error: Exception) -> Response:
    log.error("%s", error)  # It can name hosts and files, which are not the client's business.
    code, message = next(told for kind, told in _OUTAGES.items() if isinstance(error, kind))
    return Json({"error": code, "message": message}, 503, {"Retry-After": "5"})
