"""The one interface to chat models. Messages and tools use OpenAI's wire shapes."""

from collections.abc import AsyncGenerator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from core.errors import StepwiseError

Message = Mapping[str, Any]


@dataclass(frozen=True)
class ToolSpec:
    name: str
    description: str
    parameters: Mapping[str, Any]


@dataclass(frozen=True)
class ToolCall:
    id: str
    name: str
    arguments: str


@dataclass(frozen=True)
class ChatRequest:
    messages: Sequence[Message]
    tools: Sequence[ToolSpec] = ()
    temperature: float | None = None
    max_tokens: int | None = None


@dataclass(frozen=True)
class Usage:
    """Cached and cache-write tokens are part of the prompt tokens, as reasoning is of the completion."""

    prompt_tokens: int = 0
    completion_tokens: int = 0
    cached_tokens: int = 0
    cache_write_tokens: int = 0
    estimated: bool = False

    @property
    def total(self) -> int:
        return self.prompt_tokens + self.completion_tokens


@dataclass
class Reply:
    """Filled in as the provider answers, so that the meter sees what arrived before a failure."""

    accepted: bool = False
    text: str = ""
    tool_calls: Sequence[ToolCall] = ()
    finish_reason: str | None = None
    usage: Usage | None = None


class ProviderError(StepwiseError):
    """A failed model call. `body` can echo the prompt, so it stays out of the message."""

    def __init__(
        self,
        message: str,
        *,
        status: int | None = None,
        code: str | None = None,
        request_id: str | None = None,
        body: str = "",
    ) -> None:
        super().__init__(message)
        self.status = status
        self.code = code
        self.request_id = request_id
        self.body = body
        # What an embedding call was billed for, where it was answered but is of no use.
        self.usage = Usage()


class ContentFiltered(ProviderError):
    """The provider's filter stopped the prompt or the reply."""


class ProviderSetupError(StepwiseError):
    """The client cannot be set up, so trying again will not help."""


class ChatModel(Protocol):
    @property
    def name(self) -> str: ...

    def stream(self, request: ChatRequest, reply: Reply) -> AsyncGenerator[str, None]:
        """Yield text fragments while filling `reply`. Closing the generator stops the upstream call."""

    async def fill(self, request: ChatRequest, tool: ToolSpec, reply: Reply) -> None:
        """Make one unstreamed call that must use `tool`, and put its outcome in `reply`."""
