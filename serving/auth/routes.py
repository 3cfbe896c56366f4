from fastapi import APIRouter, Request, Response
from fastapi.responses import RedirectResponse

from serving.auth.addresses import safe_return
from serving.auth.dependencies import csrf_header
from serving.auth.gate import gate_of
from serving.auth.logins import Identity, Login
from serving.responses import Json

router = APIRouter(tags=["Sign-in"])


@router.get("/auth/user")
async def who_am_i(request: Request) -> Response:
    environment = {"id": "local", "label": "LOCAL", "space": None}
    if not (visitor := await gate_of(request).visitor(request)):
        return Json({"authenticated": False, "environment": environment}, 401)
    user = visitor.user
    names = {"id": user.id, "userId": user.id, "email": user.email, "givenName": user.given_name}
    rest = {"familyName": user.family_name, "isAdmin": user.is_admin, "isAuthor": user.is_author}
    body = {"authenticated": True, **names, **rest, "environment": environment}
    return Json(body, headers=csrf_header(request, visitor))


@router.get("/login")
async def log_in(request: Request, user: str, admin: str = "", returnTo: str = "/") -> Response:
    gate = gate_of(request)
    response = RedirectResponse(safe_return(returnTo, gate.allowed_origins), 302)
    gate.logins.begin(request, response, Login("development", Identity(user, "", user, "", admin == "1")))
    return response
