"""Signing in and out."""

import json
import logging
import os
import secrets
from functools import cache
from typing import Annotated

import anyio
from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import RedirectResponse

from core.errors import StepwiseError
from serving.auth.addresses import safe_return
from serving.auth.claims import MAX_NAME_LENGTH, MAX_SUBJECT_LENGTH
from serving.auth.dependencies import AdminUser, check_csrf, csrf_header
from serving.auth.gate import Gate, bearer_challenge, gate_of
from serving.auth.issuer import IssuerUnavailable
from serving.auth.logins import Identity, Login
from serving.auth.oidc import CALLBACK_PATH
from serving.plain_pages import plain_page
from serving.responses import Json

log = logging.getLogger(__name__)
router = APIRouter(tags=["Sign-in"])

_DEVELOPMENT = "Only with `--dev-login`: "


@router.get("/auth/user")
async def current_user(request: Request) -> Response:
    """Who is signed in, with their CSRF token in `x-csrf-token`. Where guests are welcome, this makes one."""
    gate = gate_of(request)
    environment = _environment(gate.home.config.environment)
    guest = None
    if not (visitor := await gate.visitor(request)):
        if gate.home.config.access != "guests" or hasattr(request.state, "token_refusal"):
            return Json({"authenticated": False, "environment": environment}, 401, bearer_challenge(request))
        visitor = gate.admit(request, guest := _new_guest())
    user = visitor.user
    body = {
        "authenticated": True,
        "id": user.id,
        "userId": user.id,
        "email": user.email,
        "givenName": user.given_name,
        "familyName": user.family_name,
        "isAdmin": user.is_admin,
        "isAuthor": user.is_author,
        "environment": environment,
    }
    response = Json(body, headers=csrf_header(request, visitor))
    if guest:
        gate.logins.begin(request, response, guest)
    return response


@router.head("/admin/{path:path}", include_in_schema=False)
async def admin_token(_: AdminUser, request: Request) -> Response:
    visitor = await gate_of(request).visitor(request)
    return Response(headers=csrf_header(request, visitor) if visitor else None)


@router.get("/login", response_class=RedirectResponse, status_code=302)
async def log_in(
    request: Request,
    return_to: Annotated[
        str, Query(alias="returnTo", description="A path, or a configured origin's page.")
    ] = "/",
    user: Annotated[
        str, Query(max_length=MAX_SUBJECT_LENGTH, description=_DEVELOPMENT + "the user's id.")
    ] = "",
    name: Annotated[str, Query(max_length=MAX_NAME_LENGTH, description=_DEVELOPMENT + "a first name.")] = "",
    admin: Annotated[str, Query(description=_DEVELOPMENT + "1 adds the role Admin.")] = "",
) -> Response:
    """Sign the visitor in, then send the browser to `returnTo`."""
    gate = gate_of(request)
    return_to = safe_return(return_to, [*gate.allowed_origins, *filter(None, [gate.public_url])])
    back = RedirectResponse(return_to, 302)
    if gate.dev_login:
        if not (user := user.strip()):
            return plain_page(request, "dev_login.html", return_to=return_to)
        identity = Identity(user, given_name=name.strip() or user, is_admin=admin == "1")
        gate.logins.begin(request, back, Login("development", identity))
    elif gate.code_flow:
        try:
            return await gate.code_flow.start(request, return_to)
        except IssuerUnavailable as error:
            return _failure(request, error)
    elif gate.home.config.access != "guests" or return_to.startswith("/admin"):
        message = "This site has no sign-in yet. For whoever runs it, `stepwise doctor` says how to add one."
        return plain_page(request, "no_sign_in.html", 403, message=message, can_retry=False)
    elif not await gate.visitor(request):
        gate.logins.begin(request, back, _new_guest())
    return back


@router.get(CALLBACK_PATH, include_in_schema=False)
async def finish_login(request: Request) -> Response:
    if not (code_flow := gate_of(request).code_flow):
        return Json({"error": "not_found"}, 404)
    try:
        identity, back = await code_flow.finish(request)
    except StepwiseError as error:
        return _failure(request, error)
    gate_of(request).logins.begin(request, back, Login("issuer", identity))
    return back


@router.post("/logout")
async def log_out(request: Request) -> Response:
    """End the login. Needs the CSRF token."""
    gate, response = gate_of(request), Json({"ok": True})
    if (visitor := await gate.visitor(request)) and visitor.login:
        check_csrf(request, visitor)
        await _end(gate, request, response, visitor.login)
    return response


async def _end(gate: Gate, request: Request, response: Response, login: Login) -> None:
    gate.logins.end(request, response)
    if login.via != "guest":  # Guests come in any number, so they may not fill a table.
        await anyio.to_thread.run_sync(gate.logouts.add, login.id)
    if gate.code_flow:
        gate.code_flow.note_sign_out(request, response)


def _new_guest() -> Login:
    return Login("guest", Identity(f"guest-{secrets.token_hex(16)}"))


def _failure(request: Request, error: StepwiseError) -> Response:
    log.warning("A sign-in failed: %s", error)
    is_down = isinstance(error, IssuerUnavailable)
    message = "The identity provider cannot be reached just now." if is_down else str(error)
    return plain_page(request, "no_sign_in.html", 503 if is_down else 400, message=message, can_retry=True)


@cache
def _environment(name: str) -> dict[str, str | None]:
    space = json.loads(os.environ.get("VCAP_APPLICATION") or "{}").get("space_name")
    return {"id": name, "label": name.upper(), "space": space}
