"""Folds OpenAI-shaped chunks, or one whole completion, into a Reply."""

import os
from dataclasses import dataclass, field
from typing import Any

import msgspec
from msgspec import Struct

from core.models.chat import Reply, ToolCall, Usage
from core.models.failures import Fault

MAX_REPLY_CHARACTERS = 1_000_000
MAX_TOOL_CALLS = 128


class Function(Struct):
    name: str | None = None
    arguments: str | dict[str, Any] | None = None


class CallFragment(Struct):
    index: int | None = None
    id: str | None = None
    function: Function | None = None


class Delta(Struct):
    content: str | None = None
    refusal: str | None = None
    tool_calls: list[CallFragment] | None = None


class Choice(Struct):
    delta: Delta | None = None
    message: Delta | None = None
    finish_reason: str | None = None


class PromptDetails(Struct):
    cached_tokens: int | None = None
    cache_write_tokens: int | None = None
    cache_creation_tokens: int | None = None  # SAP AI Core's name for the same.


class ReportedUsage(Struct):
    prompt_tokens: int | None = None
    completion_tokens: int | None = None
    prompt_tokens_details: PromptDetails | None = None

    def usage(self) -> Usage | None:
        """None for the zeros that some servers send in place of a count."""
        details = self.prompt_tokens_details or PromptDetails()
        written = details.cache_write_tokens or details.cache_creation_tokens
        reported = (self.prompt_tokens, self.completion_tokens, details.cached_tokens, written)
        prompt, completion, cached, written = (min(max(count or 0, 0), 10**9) for count in reported)
        return Usage(prompt, completion, cached, written) if prompt or completion else None


class Chunk(Struct):
    choices: list[Choice] | None = None
    usage: ReportedUsage | None = None
    error: Any = None
    final_result: "Chunk | None" = None  # SAP AI Core's envelope.


_decode = msgspec.json.Decoder(Chunk, strict=False).decode


@dataclass
class _Call:
    id: str | None
    name: str = ""
    arguments: list[str] = field(default_factory=list)
    # The next request must pair each result with its call, whether or not the server named them.
    fallback_id: str = field(default_factory=lambda: f"call_{os.urandom(8).hex()}")


class Folder:
    def __init__(self, reply: Reply) -> None:
        self._reply = reply
        self._calls: list[_Call] = []
        self._at_index: dict[int | None, _Call] = {}
        self._fresh: list[str] = []
        self._refusal: list[str] = []
        self._calls_changed = False
        self._size = 0

    def add(self, data: bytes) -> None:
        chunk = _decode(data)
        result = chunk.final_result or chunk
        if result.usage:
            self._reply.usage = result.usage.usage() or self._reply.usage
        if chunk.error:
            raise Fault(body=data.decode(errors="replace").strip())
        if not result.choices or self._reply.finish_reason == "content_filter":
            return
        choice = result.choices[0]
        if delta := choice.delta or choice.message:
            if delta.content:
                self._fresh.append(self._counted(delta.content))
            if delta.refusal:
                self._refusal.append(self._counted(delta.refusal))
            for fragment in delta.tool_calls or ():
                self._add_fragment(fragment, whole=delta is choice.message)
        if choice.finish_reason:
            self._reply.finish_reason = choice.finish_reason

    def flush(self) -> str:
        """Bring the reply up to date, and return the text that is new."""
        if self._calls_changed:
            self._calls_changed = False
            calls: dict[str, ToolCall] = {}
            for call in self._calls:
                call_id = call.id if call.id and call.id not in calls else call.fallback_id
                calls[call_id] = ToolCall(call_id, call.name, "".join(call.arguments).strip() or "{}")
            self._reply.tool_calls = tuple(calls.values())
        text = "".join(self._fresh)
        self._fresh.clear()
        self._reply.text += text
        return text

    def finish(self) -> None:
        """Raise unless the model came to an end of its own, or to its token limit."""
        reason = self._reply.finish_reason
        if self._refusal:
            raise Fault("refusal", "".join(self._refusal))
        if reason in ("content_filter", "refusal", "error"):
            raise Fault(reason, f"The reply ended with finish_reason {reason}.")
        if reason is None:
            raise Fault("incomplete_reply", "The reply ended without a finish_reason.")

    def _add_fragment(self, fragment: CallFragment, *, whole: bool) -> None:
        function = fragment.function or Function()
        call = None if whole else self._continued_call(fragment, function)
        if call is None:
            if len(self._calls) == MAX_TOOL_CALLS:
                raise Fault("reply_too_large", f"The reply holds more than {MAX_TOOL_CALLS} tool calls.")
            self._calls.append(call := _Call(fragment.id))
        self._at_index[fragment.index] = self._at_index[None] = call
        call.id = call.id or fragment.id
        if function.name and function.name != call.name:
            call.name += self._counted(function.name)
        if arguments := function.arguments:
            text = arguments if isinstance(arguments, str) else msgspec.json.encode(arguments).decode()
            call.arguments.append(self._counted(text))
        self._calls_changed = True

    def _continued_call(self, fragment: CallFragment, function: Function) -> _Call | None:
        """Servers repeat, omit and reuse both index and id, so neither decides alone."""
        call = self._at_index.get(fragment.index)
        if call is None:
            unnamed = (known for known in self._calls if known.id == fragment.id and not function.name)
            return next(unnamed, None) if fragment.id else None
        if fragment.id and call.id:
            same_id = (known for known in (call, *self._calls) if known.id == fragment.id)
            return next(same_id, None)
        starts_another = function.name and call.name and _is_json("".join(call.arguments))
        return None if starts_another else call

    def _counted(self, text: str) -> str:
        self._size += len(text)
        if self._size > MAX_REPLY_CHARACTERS:
            raise Fault("reply_too_large", f"The reply is longer than {MAX_REPLY_CHARACTERS} characters.")
        return text


def _is_json(text: str) -> bool:
    try:
        msgspec.json.decode(text)
    except msgspec.DecodeError:
        return False
    return True
