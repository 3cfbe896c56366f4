"""What routes declare about who may call them."""

import hmac
import os
from typing import Annotated, Any
from urllib.parse import quote, urlencode

from fastapi import Depends, Request
from fastapi.openapi.models import HTTPBearer
from fastapi.security.base import SecurityBase

from serving.auth.gate import Visitor, bearer_challenge, bearer_token, gate_of
from serving.auth.user import User
from serving.errors import ApiError
from serving.settings import current_settings

CSRF_HEADER = "x-csrf-token"

_READS = ("GET", "HEAD", "OPTIONS")
_PATHS_THAT_SPEND = ("/chat/stream", "/api/validate-answer", "/api/codecheck")


class SignInFirst(Exception):
    """Sends a browser to the login, and from there back to this page."""

    def __init__(self, request: Request) -> None:
        query = request.scope["query_string"].decode("latin-1")
        here = quote(request.scope["path"]) + (f"?{query}" if query else "")
        self.login_url = f"/login?{urlencode({'returnTo': here})}"


async def maybe_user(request: Request) -> User | None:
    if not (visitor := await gate_of(request).visitor(request)):
        return None
    check_csrf(request, visitor)
    return visitor.user


async def require_user(request: Request) -> User:
    if not (user := await maybe_user(request)):
        raise _unauthenticated(request)
    # Guests can come in any number, so only a budget bounds what they spend.
    if user.is_guest and request.scope["path"] in _PATHS_THAT_SPEND:
        settings = await current_settings(gate_of(request).home)
        if settings.daily_token_budget is None:
            raise ApiError(503, "disabled")
    return user


async def require_admin(request: Request) -> User:
    if not (user := await require_user(request)).is_admin:
        raise ApiError(403, "forbidden")
    return user


async def require_publisher(request: Request) -> None:
    if not (key := os.environ.get("CONTENT_API_KEY", "").strip()):
        raise ApiError(503, "Content API not configured")
    if not (token := bearer_token(request)):
        raise ApiError(401, "Unauthorized", headers={"WWW-Authenticate": "Bearer"})
    if not hmac.compare_digest(token.encode("latin-1"), os.fsencode(key)):
        raise ApiError(403, "Forbidden")


async def require_page_access(request: Request) -> None:
    gate = gate_of(request)
    if gate.home.config.access == "private" and not await gate.visitor(request):
        raise _unauthenticated(request) if request.scope["path"].startswith("/api/") else SignInFirst(request)


def check_csrf(request: Request, visitor: Visitor) -> None:
    if visitor.login is None or request.method in _READS:
        return
    expected = gate_of(request).logins.csrf_token(visitor.login.id)
    if not hmac.compare_digest(request.headers.get(CSRF_HEADER, "").encode(), expected.encode()):
        raise ApiError(403, "csrf_token_required", headers={CSRF_HEADER: "required"})


def csrf_header(request: Request, visitor: Visitor) -> dict[str, str]:
    """A bearer's token is never checked, but clients do not post without one."""
    return {CSRF_HEADER: gate_of(request).logins.csrf_token(visitor.login.id if visitor.login else "")}


def _unauthenticated(request: Request) -> ApiError:
    return ApiError(401, "unauthenticated", headers=bearer_challenge(request))


class _Level(SecurityBase):
    """A check that also shows in the OpenAPI description."""

    def __init__(self, name: str, description: str, check: Any) -> None:
        self.scheme_name = name
        self.model = HTTPBearer(description=description)
        self._check = check

    async def __call__(self, request: Request) -> Any:
        return await self._check(request)


_USER = _Level("User", "A JWT from the issuer, or the login cookie with `x-csrf-token`.", require_user)
_ADMIN = _Level("Admin", "A user with the role Admin.", require_admin)
_PUBLISHER = _Level("Publisher", "The value of `CONTENT_API_KEY`.", require_publisher)

CurrentUser = Annotated[User, Depends(_USER)]
AdminUser = Annotated[User, Depends(_ADMIN)]
MaybeUser = Annotated[User | None, Depends(maybe_user)]
Publisher = Annotated[None, Depends(_PUBLISHER)]
PageAccess = Annotated[None, Depends(require_page_access)]
