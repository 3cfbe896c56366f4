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
from serving.errors import ApiError
from serving.responses import Json

log = logging.getLogger(__name__)


def add_failure_handlers(app: FastAPI) -> None:
    app.exception_handler(ApiError)(_refused)
    app.exception_handler(SignInFirst)(_sign_in_first)
    app.exception_handler(HTTPException)(_unrouted)
    app.exception_handler(RequestValidationError)(_invalid)
    app.exception_handler(LedgerUnavailable)(_unavailable)
    app.exception_handler(UnreadableFile)(_unavailable)


async def _refused(_: Request, error: ApiError) -> Response:
    return Json(error.body, error.status, error.headers)


async def _sign_in_first(_: Request, error: SignInFirst) -> Response:
    return RedirectResponse(error.login_url, 302)


async def _unrouted(_: Request, error: HTTPException) -> Response:
    code = "invalid_body" if error.status_code == 400 else HTTPStatus(error.status_code).name.lower()
    return Json({"error": code}, error.status_code, error.headers)


async def _invalid(_: Request, error: RequestValidationError) -> Response:
    return Json({"error": "invalid_body"}, 400)


async def _unavailable(_: Request, error: LedgerUnavailable | UnreadableFile) -> Response:
    log.error("%s", error)  # It can name hosts and files, which are not the client's business.
    if isinstance(error, LedgerUnavailable):
        body = {"error": "ledger_unavailable", "message": "The database is unavailable; try again shortly."}
    else:
        body = {"error": "content_unavailable", "message": "A published file is missing or damaged."}
    return Json(body, 503, {"Retry-After": "5"})
