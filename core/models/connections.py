"""The `openai` client, used below its typed layer so that a chunk costs as little CPU as it can."""

import asyncio
import time
from collections.abc import Mapping
from typing import Any

import anyio
import httpx2
import openai

from core.config.provider import Provider
from core.models.failures import transport_code
from core.models.service import Post, Service

LIMITS = httpx2.Limits(max_connections=4000, keepalive_expiry=30)
# A connection that fails later than this did carry the request, which may then be billed.
STALE_SECONDS = 1.0
RECONNECT_PAUSES = (0.005, 0.05)


def client_options(service: Service) -> dict[str, Any]:
    # Credentials go with each request, so the client must not fall back on OPENAI_API_KEY.
    return {"base_url": service.base_url, "api_key": "unused", "max_retries": 0}


def request_options(credentials: Mapping[str, str]) -> openai.RequestOptions:
    # A redirect would carry Azure's `api-key` header to whichever host it names.
    return {"headers": {"Authorization": openai.omit, **credentials}, "follow_redirects": False}


class Connections:
    def __init__(self, service: Service, config: Provider) -> None:
        self.service = service
        self._signing_in = asyncio.Lock()
        # Connecting gives up first, so that a later timeout means that the request was sent.
        connect = min(config.connect_seconds, config.first_byte_seconds / 2)
        timeout = httpx2.Timeout(None, connect=connect, pool=connect)
        # The aiohttp transport takes under half the CPU of the default one, whose pool also
        # looks at every connection on every request.
        transport = openai.DefaultAioHttpClient(limits=LIMITS)
        self._client = openai.AsyncOpenAI(**client_options(service), timeout=timeout, http_client=transport)

    async def send(self, post: Post, seconds: float) -> httpx2.Response:
        """The open response, which the caller must close. Nothing that may be billed is retried."""
        headers = await self._credentials()
        try:
            return await self._send(post, headers, seconds)
        except openai.AuthenticationError:
            if not self.service.credentials.renew(headers):
                raise
        return await self._send(post, await self._credentials(), seconds)

    async def aclose(self) -> None:
        await self._client.close()

    async def _send(self, post: Post, headers: Mapping[str, str], seconds: float) -> httpx2.Response:
        """Send again at once if a kept connection proves closed, as llama.cpp's is after every stream."""
        content, options, started = post.content, request_options(headers), time.monotonic()
        pauses = list(RECONNECT_PAUSES)
        async with asyncio.timeout(seconds):
            while True:
                try:
                    return await self._client.post(
                        post.path, cast_to=httpx2.Response, content=content, options=options, stream=True
                    )
                except openai.APIConnectionError as error:
                    at_once = time.monotonic() - started < STALE_SECONDS
                    if not (pauses and at_once and transport_code(error) == "connection_lost"):
                        raise
                await asyncio.sleep(pauses.pop(0))

    async def _credentials(self) -> Mapping[str, str]:
        credentials = self.service.credentials
        if (headers := credentials.cached()) is not None:
            return headers
        # Waiting here, and not in the threads, leaves those free for the rest of the server.
        async with self._signing_in:
            return await anyio.to_thread.run_sync(credentials.headers, abandon_on_cancel=True)
