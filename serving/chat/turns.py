"""The model's turns, and the tool calls between them."""

import json
import re
from collections.abc import AsyncGenerator, Mapping, Sequence
from contextlib import aclosing
from typing import Any

import msgspec

from core.models.chat import ChatModel, ChatRequest, Message, ProviderError, Reply, ToolCall
from core.models.meter import Purpose
from serving.chat import frames
from serving.chat.citations import CitationFilter
from serving.chat.failures import log_failure
from serving.chat.tool import Tool, ToolContext, ToolResult

MAX_TURNS = 5
MAX_CALLS_PER_TURN = 8
# A reasoning model's hidden thinking counts towards this.
DEFAULT_MAX_TOKENS = 4_096
NO_ANSWER = "I could not put an answer together. Please try asking in another way."

_TOOL_NAME = re.compile(r"[A-Za-z0-9_-]{1,64}")


class Turns:
    """One reply, from its first model call to its last."""

    def __init__(
        self, context: ToolContext, model: ChatModel, tools: Mapping[str, Tool], messages: Sequence[Message]
    ) -> None:
        self._context = context
        self._model = model
        self._tools = tools
        self._messages = list(messages)

    async def stream(self) -> AsyncGenerator[bytes, None]:
        context, answered = self._context, False
        meter, budget = context.services.home.meter, context.settings.daily_token_budget
        purpose = Purpose("chat", context.request_id, context.user.hash, context.open_tutorial)
        for turn in range(1, MAX_TURNS + 1):
            request = self._request(with_tools=turn < MAX_TURNS)
            citations, said = CitationFilter(context.catalog.has_step), ""
            async with (
                meter.chat(self._model.name, request, purpose, budget) as reply,
                aclosing(self._model.stream(request, reply)) as fragments,
            ):
                async for fragment in fragments:
                    if text := citations.feed(fragment):
                        said += text
                        yield frames.delta(text)
            if text := citations.finish():
                said += text
                yield frames.delta(text)
            answered = answered or bool(said.strip())
            if not reply.tool_calls or turn == MAX_TURNS:
                break
            async with aclosing(self._call_tools(said, reply.tool_calls)) as results:
                async for frame in results:
                    yield frame
        if not answered:
            yield _instead_of_silence(reply)

    def _request(self, *, with_tools: bool) -> ChatRequest:
        settings = self._context.settings
        specs = [tool.spec for tool in self._tools.values()] if with_tools else []
        max_tokens = settings.max_tokens or DEFAULT_MAX_TOKENS
        return ChatRequest(list(self._messages), specs, settings.temperature, max_tokens)

    async def _call_tools(self, said: str, calls: Sequence[ToolCall]) -> AsyncGenerator[bytes, None]:
        parsed = [(call, _arguments(call)) for call in calls]
        for call, arguments in parsed:
            yield frames.encode({"type": "tool", "name": call.name, "args": arguments})
        replayed = [_replayed(call, arguments) for call, arguments in parsed]
        self._messages.append({"role": "assistant", "content": said or None, "tool_calls": replayed})
        for position, (call, arguments) in enumerate(parsed):
            try:
                result = await self._run(call.name, arguments, position)
                content, frame = _json(result.value), frames.encode(result.frame) if result.frame else None
            except Exception as error:  # The model can explain, or take another way.
                log_failure(self._context, call.name, error)
                content, frame = _json({"error": "tool_failed"}), None
            self._messages.append({"role": "tool", "tool_call_id": call.id, "content": content})
            if frame:
                yield frame

    async def _run(self, name: str, arguments: Mapping[str, Any], position: int) -> ToolResult:
        if name not in self._tools:
            return ToolResult({"error": "unknown_tool"})
        if position >= MAX_CALLS_PER_TURN:
            return ToolResult({"error": "too_many_calls"})
        return await self._tools[name].run(self._context, arguments)


def _instead_of_silence(reply: Reply) -> bytes:
    if reply.finish_reason == "length":
        raise ProviderError("The model reached maxTokens before it said anything; raise that setting.")
    return frames.delta(NO_ANSWER)


def _arguments(call: ToolCall) -> dict[str, Any]:
    try:
        return msgspec.json.decode(call.arguments, type=dict[str, Any])
    except (msgspec.DecodeError, RecursionError):
        return {}


def _replayed(call: ToolCall, arguments: Mapping[str, Any]) -> dict[str, Any]:
    """Providers refuse a history that holds a malformed name or arguments, even their own model's."""
    name = call.name if _TOOL_NAME.fullmatch(call.name) else "unknown"
    return {"id": call.id, "type": "function", "function": {"name": name, "arguments": _json(arguments)}}


def _json(value: object) -> str:
    # Feedback can hold a lone surrogate, which msgspec refuses to encode.
    return json.dumps(msgspec.to_builtins(value), ensure_ascii=False, separators=(",", ":"))
