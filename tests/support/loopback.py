"""A small HTTP/1.1 server for stand-ins. It costs little CPU, and can misbehave at the socket."""

import asyncio
import json
import threading
import time
import traceback
from dataclasses import dataclass
from functools import cached_property
from urllib.parse import parse_qsl


@dataclass
class Request:
    """Indexes like its JSON body: `request["messages"]`. Header names are in lower case."""

    method: str
    path: str
    query: dict
    headers: dict
    content: bytes

    @cached_property
    def json(self):
        return json.loads(self.content)

    def __getitem__(self, name):
        return self.json[name]

    def __contains__(self, name):
        return name in self.json

    def get(self, name, default=None):
        return self.json.get(name, default)


class Connection(asyncio.Protocol):
    def __init__(self, server):
        self.server, self.buffer, self.task = server, bytearray(), None

    def connection_made(self, transport):
        self.transport = transport
        self.server.connections += 1
        self.server._open.add(self)

    def connection_lost(self, error):
        self.server._open.discard(self)
        if self.task and self.task.cancel():
            self.server.closed_early += 1

    def data_received(self, data):
        self.buffer += data
        if (end := self.buffer.find(b"\r\n\r\n")) < 0:
            return
        first, *lines = self.buffer[:end].decode("latin-1").split("\r\n")
        headers = {name.lower(): value.strip() for name, _, value in (line.partition(":") for line in lines)}
        total = end + 4 + int(headers.get("content-length", 0))
        if len(self.buffer) < total:
            return
        method, target, _ = first.split(" ")
        path, _, query = target.partition("?")
        request = Request(method, path, dict(parse_qsl(query)), headers, bytes(self.buffer[end + 4 : total]))
        del self.buffer[:total]
        self.task = asyncio.create_task(self._answer(request))

    async def _answer(self, request):
        try:
            await self.server.handle(request, self)
        except Exception:
            traceback.print_exc()
            self.drop()

    def respond(self, status, body, headers=None):
        content = body.encode() if isinstance(body, str) else json.dumps(body).encode()
        headers = {"content-type": "application/json", "content-length": len(content), **(headers or {})}
        self.transport.write(_head(status, headers) + content)

    def start_stream(self, headers=None):
        headers = {"content-type": "text/event-stream", "transfer-encoding": "chunked", **(headers or {})}
        self.transport.write(_head(200, headers))

    def send(self, data):
        """Part of a stream; empty data ends it."""
        if not self.transport.is_closing():
            self.transport.write(b"%x\r\n%b\r\n" % (len(data), data))

    def drop(self):
        self.task = None
        self.transport.close()


def _head(status, headers):
    lines = [f"HTTP/1.1 {status} Scripted", *(f"{name}: {value}" for name, value in headers.items())]
    return "\r\n".join([*lines, "", ""]).encode()


class LoopbackServer:
    """Runs `handle` on a thread of its own. After `stop`, `start` listens on the same port again."""

    def __init__(self, port=0, tls=None):
        self.port, self._tls = port, tls
        self.connections = self.closed_early = 0
        self._open, self._thread = set(), None

    async def handle(self, request, connection):
        raise NotImplementedError

    @property
    def origin(self):
        return f"{'https' if self._tls else 'http'}://127.0.0.1:{self.port}"

    def start(self):
        if self._thread:
            return self
        self._loop = asyncio.new_event_loop()
        self._listener = self._loop.run_until_complete(
            self._loop.create_server(
                lambda: Connection(self), "127.0.0.1", self.port, backlog=2048, ssl=self._tls
            )
        )
        self.port = self._listener.sockets[0].getsockname()[1]
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        return self

    def stop(self):
        if not self._thread:
            return
        asyncio.run_coroutine_threadsafe(self._shut_down(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()
        self._thread = None

    async def _shut_down(self):
        self._listener.close()
        for connection in list(self._open):
            connection.task = None
            connection.transport.abort()
        tasks = asyncio.all_tasks() - {asyncio.current_task()}
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, asyncio.sleep(0), return_exceptions=True)

    def wait_until(self, condition, seconds=15):
        """Block until `condition()` holds, such as `lambda: provider.closed_early == 1`."""
        deadline = time.monotonic() + seconds
        while not condition():
            assert time.monotonic() < deadline, "the condition never came true"
            time.sleep(0.005)

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.stop()
