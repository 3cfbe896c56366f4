"""Where a provider is, how it knows us, and what its requests look like."""

import json
import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol
from urllib.parse import urlsplit

from core.models.chat import ChatRequest, ProviderError, ProviderSetupError, ToolSpec
from core.models.embedding import EmbeddingModel

# OpenAI's reasoning models reject `temperature` and `max_tokens`, whoever hosts them.
REASONING_MODEL = re.compile(r"(.*/)?(o\d|gpt-[5-9])", re.IGNORECASE)


@dataclass(frozen=True)
class Post:
    path: str
    body: Mapping[str, Any]

    @property
    def content(self) -> bytes:
        # Half a surrogate pair, which JSON input can hold, has no UTF-8 form.
        return json.dumps(self.body, ensure_ascii=False, default=dict).encode(errors="replace")


class Credentials(Protocol):
    def cached(self) -> Mapping[str, str] | None:
        """The headers, if they can be had without the network."""

    def headers(self) -> Mapping[str, str]: ...

    def renew(self, rejected: Mapping[str, str]) -> bool:
        """Forget headers that the provider refused, and say whether new ones can be had."""

    def scrub(self, text: str) -> str: ...


class Service(Protocol):
    base_url: str

    @property
    def credentials(self) -> Credentials: ...

    def default_model(self, deployment: str) -> str: ...

    def stream(self, model: str, deployment: str, request: ChatRequest) -> Post: ...

    def fill(self, model: str, deployment: str, request: ChatRequest, tool: ToolSpec) -> Post: ...

    def relax(self, refused: Post, error: ProviderError) -> bool:
        """Give up an optional part of `fill` that the server has refused, and say whether there was one."""

    def embed(self, model: EmbeddingModel, texts: list[str]) -> Post: ...


def function_tools(tools: Sequence[ToolSpec]) -> list[dict[str, Any]]:
    return [{"type": "function", "function": vars(tool)} for tool in tools]


def sampling(model: str, request: ChatRequest, limit_name: str) -> dict[str, Any]:
    """The parameters that are set, under the names that the model takes."""
    if REASONING_MODEL.match(model):
        return without_unset(max_completion_tokens=request.max_tokens)
    return without_unset(temperature=request.temperature, **{limit_name: request.max_tokens})


def without_unset(**values: Any) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None and value != []}


def variable(name: str) -> str:
    return os.environ.get(name, "").strip()


def checked_url(url: str, source: str) -> str:
    try:
        parts = urlsplit(url)
        valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        valid = False
    if not valid or not url.isprintable():
        raise ProviderSetupError(f"{source} must be an address that starts with https:// or http://.")
    if parts.username or parts.query:
        raise ProviderSetupError(f"{source} must hold neither a user name nor a query.")
    return url.rstrip("/")


def checked_deployment(deployment: str) -> str:
    """A deployment becomes part of a path, so it must not be able to name another one."""
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9._-]*", deployment):
        raise ProviderSetupError(
            "A deployment id may hold only letters, digits, dots, dashes and underscores."
        )
    return deployment
