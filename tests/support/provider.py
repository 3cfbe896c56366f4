"""An OpenAI-compatible server on loopback that says what a test tells it to.

    with ScriptedProvider() as provider:          # give `provider.env` to the code under test
        provider.queue(tool_call("searchTutorials", {"query": "git"}), text("Try this."))
        provider.default = lambda request: text(request["messages"][-1]["content"])

A reply is a string, the result of a builder, or a function from the request to either. It is streamed
or sent whole, as the request asks. `text`, `tool_call` and `tool_calls` take the fields of `Script`:

    text("Half an", then="break")      text("Hi", usage=None)        text("Cut", finish="length")
    text("Half an", then="stall")      text("Hi", delay=0.05)        text("Hi", hold=threading.Event())
    http_error(429)    filtered_prompt()    stall()    chunks(delta(content="Hi"), delta(finish="stop"))

Afterwards, look at `requests`, `embedding_requests`, `reported`, `closed_early` and `connections`.
`queue_embeddings(http_error(500), None)` scripts embedding calls, None being a normal answer, and
`embedding_default` is what follows them. `stop()` and `start()` make an outage; `reset()` forgets all.

For benchmarks: `python -m tests.support.provider PORT [--tokens N] [--delay SECONDS] [--wait SECONDS]`.
`GET /stats` then gives the number of calls and the usage reported.
"""

import argparse
import asyncio
import base64
import json
import math
import re
import struct
import threading
import zlib
from collections import Counter, deque
from dataclasses import dataclass, field
from functools import cached_property

from tests.support.loopback import LoopbackServer

API_KEY = "sk-scripted-0123456789"
DIMENSIONS = 256
# Add these to the environment of a test that waits for a stall to be noticed.
SHORT_TIMEOUTS = {"STEPWISE_PROVIDER_FIRST_BYTE_SECONDS": "2", "STEPWISE_PROVIDER_STALL_SECONDS": "0.5"}


@dataclass
class Script:
    fragments: tuple = ()
    calls: tuple = ()
    finish: str | None = None  # "stop" or "tool_calls" unless given
    usage: tuple | None = (100, 20)  # prompt, completion and, if wanted, cached tokens
    wait: float = 0  # seconds before the response begins
    hold: threading.Event | None = None  # the response begins once this is set
    delay: float = 0  # seconds between chunks
    then: str = "finish"  # after the content: "finish", "stall" or "break"
    raw: tuple | None = None
    status: int = 200
    body: object = None
    headers: dict = field(default_factory=dict)

    @cached_property
    def content_chunks(self):
        if self.raw is not None:
            return list(self.raw)
        found = [delta(role="assistant", content=""), *(delta(content=part) for part in self.fragments)]
        for index, call in enumerate(self._whole_calls):
            name, arguments = call["function"].values()
            parts = [{**call, "function": {"name": name, "arguments": ""}}]
            parts += [{"function": {"arguments": part}} for part in re.findall(r".{1,7}", arguments, re.S)]
            found += [delta(tool_calls=[{"index": index, **part}]) for part in parts]
        return found

    @cached_property
    def content_events(self):
        return [event(chunk) for chunk in self.content_chunks]

    def closing_chunks(self, with_usage):
        usage = [{**delta(), "choices": [], "usage": self.usage_json}] if with_usage and self.usage else []
        return [] if self.raw is not None else [delta(finish=self._finish_reason), *usage]

    def completion(self):
        message = {"role": "assistant", "content": "".join(self.fragments) or None}
        message |= {"tool_calls": self._whole_calls} if self.calls else {}
        choice = {"index": 0, "message": message, "finish_reason": self._finish_reason}
        return {**delta(), "object": "chat.completion", "choices": [choice], "usage": self.usage_json}

    @property
    def usage_json(self):
        if not self.usage:
            return None
        prompt, completion, cached = (*self.usage, 0)[:3]
        counts = {"prompt_tokens": prompt, "completion_tokens": completion}
        details = {"prompt_tokens_details": {"cached_tokens": cached}}
        return counts | {"total_tokens": prompt + completion} | details

    @property
    def _finish_reason(self):
        return self.finish or ("tool_calls" if self.calls else "stop")

    @property
    def _whole_calls(self):
        return [
            {"id": f"call_{index}", "type": "function", "function": {"name": name, "arguments": _json(value)}}
            for index, (name, value) in enumerate(self.calls)
        ]


def text(*fragments, **options):
    """One string is streamed word by word; several are streamed as given."""
    if len(fragments) == 1:
        fragments = re.findall(r"\S+\s*|\s+", fragments[0])
    return Script(fragments=tuple(fragments), **options)


def tool_call(name, arguments="", **options):
    """`arguments` is a JSON value, or a string that is sent as it is."""
    return tool_calls((name, arguments), **options)


def tool_calls(*calls, say="", **options):
    """Parallel calls, each `(name, arguments)`, after the text in `say`."""
    return text(say, calls=calls, **options)


def chunks(*raw, **options):
    """Exactly these chunks and then `[DONE]`. A dict or string is one event; bytes go out as they are."""
    return Script(raw=raw, usage=None, **options)


def delta(finish=None, **fields):
    choice = {"index": 0, "delta": fields, "finish_reason": finish}
    about = {"id": "chatcmpl-1", "object": "chat.completion.chunk", "created": 1, "model": "scripted"}
    return about | {"choices": [choice]}


def http_error(status, message="Scripted failure.", *, code=None, body=None, **options):
    error = {"error": {"message": message, "type": "scripted_error", "code": code}}
    return respond(error if body is None else body, status=status, **options)


def respond(body, **options):
    """Exactly this body: a JSON value, or a string that is sent as it is."""
    return Script(body=body, usage=None, **options)


def filtered_prompt():
    return http_error(400, "The prompt was filtered.", code="content_filter")


def stall():
    """Takes the request and never answers."""
    return Script(wait=math.inf)


def event(chunk):
    return chunk if isinstance(chunk, bytes) else f"data: {_json(chunk)}\n\n".encode()


def embedding(words):
    """A bag of words, so texts that share words are close. It is not of unit length."""
    vector = [0.0] * DIMENSIONS
    for word in re.findall(r"\w+", words.lower()) or [""]:
        vector[zlib.crc32(word.encode()) % DIMENSIONS] += 1
    return vector


def _json(value):
    return value if isinstance(value, str) else json.dumps(value)


class ScriptedProvider(LoopbackServer):
    def __init__(self, port=0, *, record=True):
        super().__init__(port)
        self._record = record
        self.reset()

    def reset(self):
        self.default, self.embedding_default = "A scripted reply.", None
        self.requests, self.embedding_requests = [], []
        # Usage that was really sent: prompt_tokens, completion_tokens, cached_tokens, embedding_tokens.
        self.reported = Counter()
        self.calls = self.connections = self.closed_early = 0
        self._replies, self._embedding_replies = deque(), deque()

    @property
    def url(self):
        return f"{self.origin}/v1"

    @property
    def env(self):
        return {"OPENAI_BASE_URL": self.url, "OPENAI_API_KEY": API_KEY}

    @property
    def embedded_texts(self):
        return [words for request in self.embedding_requests for words in _inputs(request["input"])]

    def queue(self, *replies):
        self._replies.extend(replies)

    def queue_embeddings(self, *replies):
        self._embedding_replies.extend(replies)

    async def handle(self, request, connection):
        if request.path.endswith("/chat/completions"):
            with_usage = (request.get("stream_options") or {}).get("include_usage")
            await self._chat(request, connection, request.get("stream"), with_usage)
        elif request.path.endswith("/embeddings"):
            await self._embed(request, connection, request["input"], request.get("encoding_format"))
        elif request.path == "/stats":
            connection.respond(200, {"calls": self.calls, "connections": self.connections, **self.reported})
        else:
            connection.respond(404, {"error": {"message": "No such path.", "code": "not_found"}})

    async def _chat(self, request, connection, stream, with_usage, wrap=None):
        self.calls += 1
        if self._record:
            self.requests.append(request)
        script = await _next_script(self._replies, self.default, request)
        headers = {"x-request-id": f"req_{self.calls}", **script.headers}
        if script.body is not None:
            return connection.respond(script.status, script.body, headers)
        stream = stream or script.raw is not None
        if stream or script.then != "finish":
            connection.start_stream(headers)
        if stream:
            events = (
                [event(wrap(chunk)) for chunk in script.content_chunks] if wrap else script.content_events
            )
            for number, data in enumerate(events):
                # The first words follow the opening chunk at once.
                if script.delay and number > (script.raw is None):
                    await asyncio.sleep(script.delay)
                connection.send(data)
        if script.then == "stall":
            await asyncio.Future()
        if script.then == "break":
            await asyncio.sleep(0.05)  # A busy client may discard what it has not read by then.
            return connection.drop()
        wrap = wrap or (lambda chunk: chunk)
        if script.usage and (with_usage or not stream):
            names = ("prompt_tokens", "completion_tokens", "cached_tokens")
            self.reported.update(dict(zip(names, script.usage, strict=False)))
        if not stream:
            return connection.respond(200, wrap(script.completion()), headers)
        for chunk in (*map(wrap, script.closing_chunks(with_usage)), "[DONE]", b""):
            connection.send(event(chunk))
        return None

    async def _embed(self, request, connection, texts, encoding, wrap=lambda result: result):
        if self._record:
            self.embedding_requests.append(request)
        script = await _next_script(self._embedding_replies, self.embedding_default, request)
        texts = _inputs(texts)
        if script.body is not None:
            return connection.respond(script.status, script.body, script.headers)
        if script.then == "break":
            return connection.drop()
        if not 0 < len(texts) <= 2048 or not all(texts):
            return connection.respond(400, {"error": {"message": "Invalid input.", "code": "invalid_input"}})
        rows = [{"object": "embedding", "index": i, "embedding": embedding(t)} for i, t in enumerate(texts)]
        if encoding == "base64":
            for row in rows:
                row["embedding"] = base64.b64encode(
                    struct.pack(f"<{DIMENSIONS}f", *row["embedding"])
                ).decode()
        # The order of rows is not promised, so a client that relies on it should fail here.
        result = {"object": "list", "model": "scripted", "data": rows[::-1]}
        if script.usage:
            tokens = sum(len(words.split()) for words in texts)
            result["usage"] = {"prompt_tokens": tokens, "total_tokens": tokens}
            self.reported["embedding_tokens"] += tokens
        return connection.respond(200, wrap(result))


def _inputs(texts):
    return [texts] if isinstance(texts, str) else texts


async def _next_script(queued, default, request):
    reply = queued.popleft() if queued else default
    reply = reply(request) if callable(reply) else reply
    script = reply if isinstance(reply, Script) else text(reply or "")
    if script.wait:
        await asyncio.sleep(script.wait)
    while script.hold and not script.hold.is_set():  # noqa: ASYNC110 - it is set from another thread
        await asyncio.sleep(0.005)
    return script


def main():
    parser = argparse.ArgumentParser(description="Answer every chat request with the same stream.")
    parser.add_argument("port", type=int)
    parser.add_argument("--tokens", type=int, default=60)
    parser.add_argument("--delay", type=float, default=0, help="seconds between tokens")
    parser.add_argument("--wait", type=float, default=0, help="seconds before the first token")
    options = parser.parse_args()
    with ScriptedProvider(options.port, record=False) as provider:
        words = "word " * options.tokens
        provider.default = text(words, usage=(1000, options.tokens), delay=options.delay, wait=options.wait)
        print(provider.url, flush=True)
        threading.Event().wait()


if __name__ == "__main__":
    main()
