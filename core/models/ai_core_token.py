"""OAuth client credentials for SAP AI Core, by secret or by certificate."""

import math
import ssl
import tempfile
import threading
import time
from collections import deque
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated

import httpx2
import msgspec
from msgspec import Meta, Struct

from core.config.provider import Provider
from core.models.ai_core_binding import ServiceKey
from core.models.chat import ProviderError, ProviderSetupError
from core.models.failures import Fault, provider_errors
from core.models.service import checked_url, variable

RENEW_SECONDS_EARLY = 300
# After a failure, callers who were waiting their turn share it instead of each trying again.
PAUSE_SECONDS = 1.0


class Token(Struct):
    access_token: Annotated[str, Meta(pattern=r"\A[!-~]+\Z")]
    expires_in: float = 3600


class TokenSource:
    """Safe to share between threads."""

    def __init__(self, key: ServiceKey, config: Provider) -> None:
        self._form = {"grant_type": "client_credentials", "client_id": key.clientid}
        self._tls = httpx2.create_ssl_context()
        if key.clientsecret:
            self._form["client_secret"] = key.clientsecret
        else:
            _load_certificate(self._tls, key)
        url = key.url if key.clientsecret else key.certurl or key.url
        self._url = checked_url(url, "The service key's url").removesuffix("/oauth/token") + "/oauth/token"
        self._group = config.resource_group or variable("AICORE_RESOURCE_GROUP") or "default"
        self._timeout = httpx2.Timeout(config.stall_seconds, connect=config.connect_seconds)
        self._tokens: deque[str] = deque(maxlen=2)  # Calls in flight may still echo the one before.
        self._headers: Mapping[str, str] = {}
        self._failure: ProviderError | None = None
        self._renew_at = self._expires_at = self._paused_until = -math.inf
        self._lock = threading.Lock()

    def cached(self) -> Mapping[str, str] | None:
        return self._headers if time.monotonic() < self._renew_at else None

    def headers(self) -> Mapping[str, str]:
        with self._lock:
            if time.monotonic() >= max(self._renew_at, self._paused_until):
                try:
                    self._fetch()
                    self._failure = None
                except ProviderError as error:
                    self._failure, self._paused_until = error, time.monotonic() + PAUSE_SECONDS
            # An early renewal may fail without harm while the token in hand is good.
            if self._failure and time.monotonic() >= self._expires_at:
                raise self._failure.with_traceback(None)
            return self._headers

    def renew(self, rejected: Mapping[str, str]) -> bool:
        if rejected is self._headers:
            self._renew_at = self._expires_at = -math.inf
        return True

    def scrub(self, text: str) -> str:
        for secret in filter(None, (self._form.get("client_secret"), *self._tokens)):
            text = text.replace(secret, "[secret]")
        return text

    def _fetch(self) -> None:
        asked = time.monotonic()
        with provider_errors(self.scrub) as attempt:
            response = httpx2.post(self._url, data=self._form, verify=self._tls, timeout=self._timeout)
            attempt.response = response
            if not response.is_success:
                raise Fault("token_refused", response.text)
            token = msgspec.json.decode(response.content, type=Token, strict=False)
        self._tokens.append(token.access_token)
        self._headers = {"Authorization": f"Bearer {token.access_token}", "AI-Resource-Group": self._group}
        self._expires_at = asked + token.expires_in
        self._renew_at = self._expires_at - min(RENEW_SECONDS_EARLY, token.expires_in / 2)


def _load_certificate(context: ssl.SSLContext, key: ServiceKey) -> None:
    # The ssl module reads keys from files only. Some bindings escape their line ends twice.
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "client.pem"
        path.write_text(f"{key.key}\n{key.certificate}".replace("\\n", "\n"))
        try:
            context.load_cert_chain(path, password="")
        except ssl.SSLError:
            raise ProviderSetupError("The service key's certificate and key are not a valid pair.") from None
