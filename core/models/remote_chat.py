"""The chat model of every provider: sends what the service builds, and reads the reply within limits."""

import asyncio
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass

import anyio
import httpx2

from core.config.provider import Provider
from core.models.chat import ChatRequest, ProviderError, Reply, ToolSpec
from core.models.connections import Connections
from core.models.failures import Fault, provider_errors
from core.models.folding import Folder
from core.models.service import Post

MAX_EVENT_BYTES = 8 * 2**20
MAX_STREAM_SECONDS = 900
DRAIN_SECONDS = 0.1
DONE = b"[DONE]"


@dataclass(frozen=True)
class RemoteChatModel:
    name: str
    deployment: str
    connections: Connections
    config: Provider

    async def stream(self, request: ChatRequest, reply: Reply) -> AsyncGenerator[str, None]:
        """Chunks that arrive together are yielded as one, so a busy server has less to send."""
        post = self.connections.service.stream(self.name, self.deployment, request)
        folder, events, clock = Folder(reply), EventSplitter(), asyncio.get_running_loop().time
        async with self._call(post, reply) as body:
            last_event = clock()
            cutoff = last_event + MAX_STREAM_SECONDS
            while not events.ended:
                # A reasoning model opens its stream at once, and then thinks in silence.
                begun = reply.text or reply.tool_calls
                patience = self.config.stall_seconds if begun else self.config.first_byte_seconds
                try:
                    async with asyncio.timeout_at(min(last_event + patience, cutoff)):
                        data = await anext(body, b"")
                except (TimeoutError, httpx2.TransportError):
                    if reply.finish_reason:  # Only the usage is lost, and the meter estimates that.
                        break
                    raise
                if batch := events.split(data):
                    try:
                        for event in batch:
                            folder.add(event)
                    except Exception:
                        if text := folder.flush():
                            yield text
                        raise
                    if text := folder.flush():
                        yield text
                    last_event = clock()
            await _drain(body)
            folder.finish()

    async def fill(self, request: ChatRequest, tool: ToolSpec, reply: Reply) -> None:
        service = self.connections.service
        post = service.fill(self.name, self.deployment, request, tool)
        try:
            await self._complete(post, reply)
        except ProviderError as error:
            if not service.relax(post, error):
                raise
            await self._complete(service.fill(self.name, self.deployment, request, tool), reply)

    async def _complete(self, post: Post, reply: Reply) -> None:
        folder, completion = Folder(reply), bytearray()
        async with self._call(post, reply) as body, asyncio.timeout(self.config.first_byte_seconds):
            async for data in body:
                completion += data
                _check_size(len(completion))
            folder.add(bytes(completion))
            folder.flush()
            folder.finish()

    @asynccontextmanager
    async def _call(self, post: Post, reply: Reply) -> AsyncIterator[AsyncIterator[bytes]]:
        with provider_errors(self.connections.service.credentials.scrub) as attempt:
            try:
                attempt.response = await self.connections.send(post, self.config.first_byte_seconds)
            except TimeoutError:  # The provider has the request, and may bill for it.
                reply.accepted = True
                raise
            reply.accepted = True
            try:
                yield attempt.response.aiter_bytes()
            finally:
                with anyio.CancelScope(shield=True):
                    await attempt.response.aclose()


class EventSplitter:
    """The data of server-sent events, a whole network read at a time. An empty read is the end."""

    def __init__(self) -> None:
        self.ended = False
        self._line, self._event = bytearray(), bytearray()

    def split(self, data: bytes) -> list[bytes]:
        self.ended = not data
        *lines, rest = (data or b"\n\n").split(b"\n")
        if lines and self._line:
            lines[0] = bytes(self._line) + lines[0]
            self._line.clear()
        self._line += rest
        events = []
        for line in lines:
            if line.startswith(b"data:"):
                self._event += line[5:]
            elif line in (b"", b"\r"):
                event = bytes(self._event).strip()
                self._event.clear()
                if event == DONE:
                    self.ended = True
                    break
                if event:
                    events.append(event)
        _check_size(len(self._line) + len(self._event))
        return events


async def _drain(body: AsyncIterator[bytes]) -> None:
    """A connection is reused only once its response has been read to the end."""
    with suppress(TimeoutError, httpx2.TransportError):
        async with asyncio.timeout(DRAIN_SECONDS):
            await anext(body, b"")


def _check_size(size: int) -> None:
    if size > MAX_EVENT_BYTES:
        raise Fault("reply_too_large", f"The provider sent more than {MAX_EVENT_BYTES} bytes in one piece.")
