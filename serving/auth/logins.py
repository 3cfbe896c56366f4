"""The login cookie, and the CSRF token that belongs to it."""

import hmac
import secrets
from typing import Any, Literal

import msgspec
from fastapi import Request, Response
from itsdangerous import BadData, URLSafeTimedSerializer
from msgspec import Struct, field

from core.home import Home

GUEST_SECONDS = 30 * 24 * 3600


class Identity(Struct, frozen=True, array_like=True):
    subject: str
    email: str = ""
    given_name: str = ""
    family_name: str = ""
    is_admin: bool = False
    is_author: bool = False


class Login(Struct, frozen=True, array_like=True):
    via: Literal["issuer", "development", "guest"]
    identity: Identity
    id: str = field(default_factory=lambda: secrets.token_urlsafe(16))


class SignedCookie:
    """Holds JSON that the browser can neither change nor keep beyond `seconds`."""

    def __init__(self, home: Home, name: str, *, seconds: int, purpose: str = "") -> None:
        self._https = (home.config.public_url or "").lower().startswith("https:")
        # Browsers ignore the port, so two homes on one machine need two names. The prefix stops
        # a sibling subdomain from planting a login of its own.
        home_mark = hmac.digest(home.secret_key.encode(), b"cookie name", "sha256").hex()[:6]
        self._name = f"{'__Host-' if self._https else ''}stepwise-{name}-{home_mark}"
        self._seconds = seconds
        self._signer = URLSafeTimedSerializer(
            home.secret_key,
            f"{name} {purpose}",
            signer_kwargs={"key_derivation": "hmac", "digest_method": "sha256"},
        )

    def read(self, request: Request) -> Any:
        if not (signed := request.cookies.get(self._name)):
            return None
        try:
            return self._signer.loads(signed, max_age=self._seconds)
        except BadData:
            return None

    def write(self, request: Request, response: Response, value: object) -> None:
        self._set(request, response, self._signer.dumps(msgspec.to_builtins(value)), self._seconds)

    def clear(self, request: Request, response: Response) -> None:
        self._set(request, response, "", 0)

    def _set(self, request: Request, response: Response, text: str, seconds: int) -> None:
        secure = self._https or request.scope["scheme"] == "https"
        response.set_cookie(self._name, text, seconds, secure=secure, httponly=True, samesite="lax")


class Logins:
    """A cookie counts only on a server that offers the way it was obtained."""

    def __init__(self, home: Home, *, issuer: str | None, dev_login: bool) -> None:
        self._key = home.secret_key.encode()
        seconds = max(1, round(home.config.signin.login_hours * 3600))
        self._cookies: dict[str, SignedCookie] = {}
        if dev_login:
            self._cookies["development"] = SignedCookie(home, "dev", seconds=seconds)
        if issuer:
            self._cookies["issuer"] = SignedCookie(home, "login", seconds=seconds, purpose=issuer)
        if home.config.access == "guests":
            self._cookies["guest"] = SignedCookie(home, "guest", seconds=GUEST_SECONDS)

    def read(self, request: Request) -> Login | None:
        for cookie in self._cookies.values():
            if value := cookie.read(request):
                return msgspec.convert(value, Login)
        return None

    def begin(self, request: Request, response: Response, login: Login) -> None:
        self._cookies[login.via].write(request, response, login)

    def end(self, request: Request, response: Response) -> None:
        for cookie in self._cookies.values():
            cookie.clear(request, response)

    def csrf_token(self, login_id: str) -> str:
        return hmac.digest(self._key, f"csrf {login_id}".encode(), "sha256").hex()
