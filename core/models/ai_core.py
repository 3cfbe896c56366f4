"""SAP AI Core: chat through the orchestration service, version 2, and embeddings."""

from collections.abc import Callable
from typing import Any

from core.config.provider import Provider
from core.models.ai_core_binding import service_key
from core.models.ai_core_token import TokenSource
from core.models.chat import ChatRequest, Message, ProviderError, ProviderSetupError, ToolSpec
from core.models.embedding import EmbeddingModel
from core.models.openai_service import AZURE_API_VERSION, embedding_request
from core.models.service import Post, checked_deployment, checked_url, function_tools, sampling, without_unset

DEFAULT_MODEL = "anthropic--claude-4.6-sonnet"
# Level 2 lets low severity through, since developers do kill processes and abort children.
FILTERS = {
    "filters": [
        {"type": "azure_content_safety", "config": {"hate": 2, "self_harm": 2, "sexual": 2, "violence": 2}}
    ]
}


class AiCoreService:
    def __init__(self, config: Provider, chat_deployment: Callable[[], str]) -> None:
        key = service_key()
        api = checked_url(key.serviceurls.AI_API_URL, "The service key's AI_API_URL")
        self.base_url = api.removesuffix("/v2") + "/v2/inference/deployments"
        self.credentials = TokenSource(key, config)
        self._filtering = {"input": FILTERS, "output": FILTERS} if config.content_filter else None
        self._chat_deployment = chat_deployment

    def default_model(self, deployment: str) -> str:
        return DEFAULT_MODEL

    def stream(self, model: str, deployment: str, request: ChatRequest) -> Post:
        params = {"stream_options": {"include_usage": True}}
        return self._completion(model, deployment, request, params, {"stream": {"enabled": True}})

    def fill(self, model: str, deployment: str, request: ChatRequest, tool: ToolSpec) -> Post:
        request = ChatRequest(request.messages, [tool], request.temperature, request.max_tokens)
        # The schema has no place for `tool_choice`, but passes `params` on to the model.
        return self._completion(model, deployment, request, {"tool_choice": "required"}, {})

    def relax(self, refused: Post, error: ProviderError) -> bool:
        return False

    def embed(self, model: EmbeddingModel, texts: list[str]) -> Post:
        if model.deployment:
            path = f"/{checked_deployment(model.deployment)}/embeddings?api-version={AZURE_API_VERSION}"
            return Post(path, embedding_request(model, texts))
        if not (deployment := self._chat_deployment()):
            raise ProviderSetupError("Embedding on SAP AI Core needs embeddingDeploymentId or deploymentId.")
        config = {"modules": {"embeddings": {"model": {"name": model.name}}}}
        body = {"config": config, "input": {"text": texts}}
        return Post(f"/{checked_deployment(deployment)}/v2/embeddings", body)

    def _completion(
        self, model: str, deployment: str, request: ChatRequest, params: dict[str, Any], mode: dict[str, Any]
    ) -> Post:
        messages = request.messages if request.tools else map(_as_prose, request.messages)
        *history, last = (without_unset(**message) for message in messages)
        # The template follows the history and may not be empty. It alone is searched for `{{`,
        # which tutorials and learners do write, so its text travels as a placeholder's value.
        template = [last | {"content": "{{?content}}"}]
        templating = {
            "model": {"name": model, "params": sampling(model, request, "max_tokens") | params},
            "prompt": without_unset(template=template, tools=function_tools(request.tools)),
        }
        body = without_unset(
            config={
                "modules": without_unset(prompt_templating=templating, filtering=self._filtering),
                **mode,
            },
            messages_history=history,
            placeholder_values={"content": last.get("content", "")},
        )
        return Post(f"/{deployment}/v2/completion", body)


def _as_prose(message: Message) -> Message:
    """Claude on Bedrock refuses tool messages in a request that offers no tools, as a last turn does."""
    if message["role"] == "tool":
        return {"role": "user", "content": f"Result of {message['tool_call_id']}: {message['content']}"}
    if not (calls := message.get("tool_calls")):
        return message
    lines = [f"{call['id']}: {call['function']['name']}({call['function']['arguments']})" for call in calls]
    return {"role": "assistant", "content": "\n".join([message.get("content") or "I called:", *lines])}
