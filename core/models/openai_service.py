"""OpenAI, Azure OpenAI and the servers that speak their protocol."""

import re
from collections.abc import Mapping
from typing import Any
from urllib.parse import urlsplit

from core.models.chat import ChatRequest, ContentFiltered, ProviderError, ProviderSetupError, ToolSpec
from core.models.embedding import EmbeddingModel
from core.models.service import (
    Post,
    checked_deployment,
    checked_url,
    function_tools,
    sampling,
    variable,
    without_unset,
)

OPENAI_URL = "https://api.openai.com/v1"
DEFAULT_MODEL = "gpt-4.1-mini"
AZURE_API_VERSION = "2025-03-01-preview"
# Keyless servers are given placeholders such as "x", which are no secret and occur in any text.
SHORTEST_SECRET = 6
SCHEMA_REFUSAL = re.compile(r"response.format|json.(schema|mode)|mime.type|grammar", re.IGNORECASE)


class ApiKey:
    def __init__(self, source: str, header: str = "Authorization", prefix: str = "Bearer ") -> None:
        self._key = variable(source)
        if not (self._key.isascii() and self._key.isprintable()):
            raise ProviderSetupError(f"{source} holds a character that no key has; copy it again.")
        self._headers = {header: prefix + self._key} if self._key else {}

    def cached(self) -> Mapping[str, str]:
        return self._headers

    def headers(self) -> Mapping[str, str]:
        return self._headers

    def renew(self, rejected: Mapping[str, str]) -> bool:
        return False

    def scrub(self, text: str) -> str:
        return text.replace(self._key, "[secret]") if len(self._key) >= SHORTEST_SECRET else text


class OpenAIService:
    _sends_schema = False

    def __init__(self) -> None:
        self.base_url = checked_url(variable("OPENAI_BASE_URL") or OPENAI_URL, "OPENAI_BASE_URL")
        self.credentials = ApiKey("OPENAI_API_KEY")
        official = (urlsplit(self.base_url).hostname or "").endswith((".openai.com", ".azure.com"))
        if official and not self.credentials.headers():
            raise ProviderSetupError("Set OPENAI_API_KEY, or OPENAI_BASE_URL for a server that needs no key.")
        # OpenAI has deprecated `max_tokens`, the only name that Ollama knows.
        self._limit_name = "max_completion_tokens" if official else "max_tokens"
        # Self-hosted servers do not enforce a tool call (llama.cpp lets the model talk first, Ollama
        # ignores `tool_choice`), but they do enforce a schema. Hosted ones enforce the call.
        self._sends_schema = urlsplit(self.base_url).scheme == "http"

    def default_model(self, deployment: str) -> str:
        return DEFAULT_MODEL

    def stream(self, model: str, deployment: str, request: ChatRequest) -> Post:
        options = without_unset(tools=function_tools(request.tools))
        options |= {"stream": True, "stream_options": {"include_usage": True}}
        return self._completion(model, deployment, request, options)

    def fill(self, model: str, deployment: str, request: ChatRequest, tool: ToolSpec) -> Post:
        # With one tool, "required" says what naming it would, and llama.cpp ignores a name.
        options: dict[str, Any] = {"tools": function_tools([tool]), "tool_choice": "required"}
        if self._sends_schema:
            schema = {"name": tool.name, "schema": tool.parameters}
            options["response_format"] = {"type": "json_schema", "json_schema": schema}
        return self._completion(model, deployment, request, options)

    def relax(self, refused: Post, error: ProviderError) -> bool:
        blamed = error.status in (400, 422) and SCHEMA_REFUSAL.search(error.body)
        if not blamed or isinstance(error, ContentFiltered) or "response_format" not in refused.body:
            return False
        self._sends_schema = False
        return True

    def embed(self, model: EmbeddingModel, texts: list[str]) -> Post:
        return Post(self._path("embeddings", model.deployment or model.name), embedding_request(model, texts))

    def _completion(self, model: str, deployment: str, request: ChatRequest, options: dict[str, Any]) -> Post:
        body = {"model": model, "messages": request.messages} | sampling(model, request, self._limit_name)
        return Post(self._path("chat/completions", deployment), body | options)

    def _path(self, operation: str, deployment: str) -> str:
        return f"/{operation}"


class AzureService(OpenAIService):
    def __init__(self) -> None:
        endpoint = checked_url(variable("AZURE_OPENAI_ENDPOINT"), "AZURE_OPENAI_ENDPOINT")
        self.base_url = endpoint.removesuffix("/v1").removesuffix("/openai") + "/openai"
        if variable("AZURE_OPENAI_AD_TOKEN"):
            self.credentials = ApiKey("AZURE_OPENAI_AD_TOKEN")
        else:
            self.credentials = ApiKey("AZURE_OPENAI_API_KEY", header="api-key", prefix="")
        if not self.credentials.headers():
            raise ProviderSetupError("Set AZURE_OPENAI_API_KEY or AZURE_OPENAI_AD_TOKEN.")
        self._limit_name = "max_completion_tokens"
        self._version = variable("OPENAI_API_VERSION") or AZURE_API_VERSION

    def default_model(self, deployment: str) -> str:
        """The deployment decides the model, and Azure names it after that model unless told otherwise."""
        return deployment

    def _path(self, operation: str, deployment: str) -> str:
        return f"/deployments/{checked_deployment(deployment)}/{operation}?api-version={self._version}"


def embedding_request(model: EmbeddingModel, texts: list[str]) -> dict[str, Any]:
    return {"model": model.name, "input": texts, "encoding_format": "base64"}
