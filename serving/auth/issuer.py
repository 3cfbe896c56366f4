"""The identity provider's endpoints and keys, and whether a token is really from it."""

import logging
import math
import time
from dataclasses import dataclass
from typing import Any

import anyio
import httpx2
import msgspec
from joserfc import jwt
from joserfc.errors import BadSignatureError, InvalidKeyIdError, JoseError
from joserfc.jwk import KeySet
from joserfc.jws import JWSRegistry

from core.errors import StepwiseError
from serving.auth.trust import Endpoints, Trust, require_https

log = logging.getLogger(__name__)

Claims = dict[str, Any]

TIMEOUT_SECONDS = 10
LEEWAY_SECONDS = 30
# Keys are fetched anew at this age, or for a token that they do not fit, but never in quick succession.
FRESH_SECONDS = 600
REFETCH_SECONDS = 5
# Through an outage the last keys stay in use, for so long.
STALE_SECONDS = 24 * 3600

# No HMAC: a published key must never serve as a shared secret.
_ALGORITHMS = [*(f"{family}{bits}" for family in ("RS", "PS", "ES") for bits in (256, 384, 512)), "Ed25519"]
_SIGNATURES = JWSRegistry(algorithms=_ALGORITHMS, strict_check_header=False)
_SIGNATURES.max_header_length = 8192  # Room for a certificate chain, which is ignored, as is `jku`.


class InvalidToken(StepwiseError):
    pass


class IssuerUnavailable(StepwiseError):
    pass


@dataclass(frozen=True)
class Published:
    endpoints: Endpoints
    keys: KeySet
    fetched_at: float


class Issuer:
    def __init__(self, trust: Trust) -> None:
        self.trust = trust
        self._published: Published | None = None
        self._trouble = ""
        self._tried_at = -math.inf
        self._fetching = anyio.Lock()

    async def verify(self, token: str) -> Claims:
        """The claims, if signature, issuer and times are right. The audience is the caller's to check."""
        published = await self.published()
        try:
            try:
                claims = jwt.decode(token, published.keys, registry=_SIGNATURES).claims
            except (InvalidKeyIdError, BadSignatureError):
                published = await self.published(suspect=True)
                claims = jwt.decode(token, published.keys, registry=_SIGNATURES).claims
            jwt.JWTClaimsRegistry(
                leeway=LEEWAY_SECONDS,
                iss={"essential": True, "values": [published.endpoints.issuer, *self.trust.other_names]},
                sub={"essential": True},
                exp={"essential": True},
            ).validate(claims)
        except (JoseError, ValueError, TypeError, RecursionError) as error:
            reason = getattr(error, "claim", None) or getattr(error, "error", "malformed")
            raise InvalidToken(f"The token is invalid ({reason}).") from None
        return claims

    async def published(self, *, suspect: bool = False) -> Published:
        must_wait = suspect or self._age > STALE_SECONDS
        if must_wait or (self._age > FRESH_SECONDS and not self._fetching.locked()):
            async with self._fetching:
                if time.monotonic() - self._tried_at > REFETCH_SECONDS:
                    await self._refresh()
        if self._published is None or self._age > STALE_SECONDS:
            raise IssuerUnavailable(self._trouble)
        return self._published

    @property
    def _age(self) -> float:
        return time.monotonic() - self._published.fetched_at if self._published else math.inf

    async def _refresh(self) -> None:
        try:
            async with httpx2.AsyncClient(timeout=TIMEOUT_SECONDS) as client:
                endpoints = self.trust.endpoints or await self._discover(client)
                keys = (await client.get(endpoints.jwks_uri)).raise_for_status().json()
            self._published = Published(endpoints, KeySet.import_key_set(keys), time.monotonic())
        except (httpx2.HTTPError, JoseError, StepwiseError, ValueError, LookupError, TypeError) as error:
            reason = str(error).partition("\n")[0].rstrip(".") or type(error).__name__
            self._trouble = f"The identity provider {self.trust.issuer} cannot be used: {reason}."
            if self._published:  # Otherwise it is raised, and logged by whoever catches it.
                log.warning("%s", self._trouble)
        self._tried_at = time.monotonic()

    async def _discover(self, client: httpx2.AsyncClient) -> Endpoints:
        issuer = self.trust.issuer.rstrip("/")
        response = await client.get(f"{issuer}/.well-known/openid-configuration")
        endpoints = msgspec.json.decode(response.raise_for_status().content, type=Endpoints)
        if endpoints.issuer.rstrip("/") != issuer:
            raise StepwiseError(f"it calls itself {endpoints.issuer}")
        for name in ("jwks_uri", "token_endpoint", "userinfo_endpoint"):
            if address := getattr(endpoints, name):
                require_https(f"its {name}", address)
        return endpoints
