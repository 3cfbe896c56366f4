"""The clients of `bench.chat`. They count frames without parsing them, to leave the CPU to the server."""

import asyncio
import itertools
import time
from contextlib import asynccontextmanager
from dataclasses import dataclass

import aiohttp

PROBE_PAUSE_SECONDS = 0.02


@dataclass
class Chat:
    """`first_token` is in seconds from the request."""

    first_token: float | None = None
    cited: bool = False
    complete: bool = False


class Load:
    def __init__(self, session, path, questions):
        self._session, self._path, self._questions = session, path, itertools.cycle(questions)

    async def chat(self):
        body = {"messages": [{"role": "user", "content": next(self._questions)}], "stream": True}
        chat, received, started = Chat(), bytearray(), time.perf_counter()
        try:
            async with self._session.post(self._path, json=body) as response:
                async for data in response.content.iter_any():
                    received += data
                    if chat.first_token is None and b'"word ' in received:
                        chat.first_token = time.perf_counter() - started
        except (aiohttp.ClientError, TimeoutError):
            return chat
        chat.cited = b'"step-citations"' in received
        chat.complete = chat.first_token is not None and received.endswith((b'"done"}\n\n', b"[DONE]\n\n"))
        return chat

    async def in_turn(self, count):
        return [await self.chat() for _ in range(count)]

    async def at_once(self, count):
        """The chats, and how long each request for the chat configuration took meanwhile."""
        chats, waits = asyncio.gather(*(self.chat() for _ in range(count))), []
        # Probes start on a timetable: waiting for each in turn would count a long stall only once.
        while not chats.done():
            waits.append(asyncio.create_task(self._probe()))
            await asyncio.sleep(PROBE_PAUSE_SECONDS)
        return await chats, await asyncio.gather(*waits)

    async def sustained(self, clients, seconds):
        """The chats of clients that each ask again at once, and the seconds until the last one ended."""
        chats, started = [], time.perf_counter()

        async def keep_asking():
            while time.perf_counter() - started < seconds:
                chats.append(await self.chat())

        await asyncio.gather(*(keep_asking() for _ in range(clients)))
        return chats, time.perf_counter() - started

    async def _probe(self):
        started = time.perf_counter()
        async with self._session.get("/api/ChatConfig", raise_for_status=True) as response:
            await response.read()
        return time.perf_counter() - started


@asynccontextmanager
async def load_on(url, path, headers, questions):
    async with aiohttp.ClientSession(
        url, headers=headers, connector=aiohttp.TCPConnector(limit=0)
    ) as session:
        yield Load(session, path, questions)
