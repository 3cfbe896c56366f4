"""OpenID Connect's authorization code flow, with PKCE."""

import secrets
from contextlib import suppress
from typing import Any

import httpx2
import msgspec
from authlib.common.errors import AuthlibBaseError
from authlib.integrations.httpx_client import AsyncOAuth2Client
from fastapi import Request, Response
from fastapi.responses import RedirectResponse
from msgspec import Struct, field

from core.errors import StepwiseError
from core.home import Home
from serving.auth.claims import identity_from, strings
from serving.auth.issuer import TIMEOUT_SECONDS, Claims, InvalidToken, Issuer, IssuerUnavailable
from serving.auth.logins import Identity, SignedCookie
from serving.auth.trust import Endpoints

CALLBACK_PATH = "/auth/callback"
ATTEMPT_SECONDS = 15 * 60
# Several tabs can be signing in at once. The oldest attempts give way, so that the cookie fits.
_ATTEMPT_BYTES = 2_600


class SignInRefused(StepwiseError):
    pass


class Attempt(Struct, frozen=True, array_like=True):
    return_to: str
    state: str = field(default_factory=lambda: secrets.token_urlsafe(24))
    nonce: str = field(default_factory=lambda: secrets.token_urlsafe(24))
    verifier: str = field(default_factory=lambda: secrets.token_urlsafe(48))


class CodeFlow:
    def __init__(self, home: Home, issuer: Issuer, public_url: str | None) -> None:
        self._config = home.config.signin
        self._issuer = issuer
        self._public_url = public_url
        self._attempts = SignedCookie(home, "attempts", seconds=ATTEMPT_SECONDS)
        self._signed_out = SignedCookie(home, "signed-out", seconds=24 * 3600)

    async def start(self, request: Request, return_to: str) -> Response:
        endpoints = (await self._issuer.published()).endpoints
        attempt = Attempt(return_to)
        prompt = {"prompt": "login"} if self._signed_out.read(request) else {}
        async with self._client(request, endpoints) as client:
            url, _ = client.create_authorization_url(
                endpoints.authorization_endpoint,
                attempt.state,
                attempt.verifier,
                nonce=attempt.nonce,
                **prompt,
            )
        attempts = [*self._pending(request), attempt]
        while len(attempts) > 1 and len(msgspec.json.encode(attempts)) > _ATTEMPT_BYTES:
            del attempts[0]
        response = RedirectResponse(url, 302)
        self._attempts.write(request, response, attempts)
        return response

    async def finish(self, request: Request) -> tuple[Identity, Response]:
        """Who signed in, and the way back to where they were."""
        query, pending = request.query_params, self._pending(request)
        if not (attempt := next((each for each in pending if each.state == query.get("state")), None)):
            raise SignInRefused("This sign-in has expired, or began in another browser.")
        if not (code := query.get("code")):
            raise SignInRefused(
                f"The identity provider did not sign you in ({query.get('error', '')[:60]!r})."
            )
        claims = await self._redeem(request, attempt, code)
        response = RedirectResponse(attempt.return_to, 302)
        self._attempts.write(request, response, [each for each in pending if each is not attempt])
        self._signed_out.clear(request, response)
        return identity_from(claims, self._issuer.trust, self._config), response

    def note_sign_out(self, request: Request, response: Response) -> None:
        """The provider's own session lives on, and would let the next person at this browser straight in."""
        self._signed_out.write(request, response, True)

    def _pending(self, request: Request) -> list[Attempt]:
        return msgspec.convert(self._attempts.read(request) or [], list[Attempt])

    def _client(self, request: Request, endpoints: Endpoints) -> Any:
        trust = self._issuer.trust
        takes_basic = "client_secret_basic" in endpoints.token_endpoint_auth_methods_supported
        with_secret = "client_secret_basic" if takes_basic else "client_secret_post"
        return AsyncOAuth2Client(
            trust.client_id,
            trust.client_secret or None,
            token_endpoint_auth_method=with_secret if trust.client_secret else "none",
            scope=" ".join(trust.scopes) or None,
            redirect_uri=(self._public_url or str(request.base_url).rstrip("/")) + CALLBACK_PATH,
            code_challenge_method="S256",
            timeout=TIMEOUT_SECONDS,
        )

    async def _redeem(self, request: Request, attempt: Attempt, code: str) -> Claims:
        endpoints = (await self._issuer.published()).endpoints
        async with self._client(request, endpoints) as client:
            try:
                tokens = await client.fetch_token(
                    endpoints.token_endpoint,
                    grant_type="authorization_code",
                    code=code,
                    code_verifier=attempt.verifier,
                )
            except AuthlibBaseError as error:
                raise SignInRefused(f"The identity provider refused the sign-in ({error.error!r}).") from None
            except (httpx2.HTTPError, ValueError) as error:
                raise IssuerUnavailable(f"The token endpoint failed with {type(error).__name__}.") from None
            claims = await self._id_claims(str(tokens.get("id_token", "")), attempt)
            further = await self._further_claims(client, endpoints, claims["sub"])
        return further | claims | {"scope": tokens.get("scope") or further.get("scope")}

    async def _id_claims(self, token: str, attempt: Attempt) -> Claims:
        claims, client_id = await self._issuer.verify(token), self._issuer.trust.client_id
        if client_id not in strings(claims.get("aud")) or claims.get("azp", client_id) != client_id:
            raise InvalidToken("The ID token is meant for another application.")
        if claims.get("nonce") != attempt.nonce:
            raise InvalidToken("The ID token belongs to another sign-in.")
        return claims

    async def _further_claims(self, client: Any, endpoints: Endpoints, subject: str) -> Claims:
        """Many providers keep names for the userinfo endpoint, and roles for the access token."""
        found: list[Claims] = []
        with suppress(InvalidToken):  # An access token need not be a JWT.
            found.append(await self._issuer.verify(str(client.token.get("access_token", ""))))
        if endpoints.userinfo_endpoint:
            with suppress(httpx2.HTTPError, AuthlibBaseError, ValueError):
                response = await client.get(endpoints.userinfo_endpoint)
                found.append(msgspec.json.decode(response.raise_for_status().content, type=Claims))
        return {name: value for each in found if each.get("sub") == subject for name, value in each.items()}
