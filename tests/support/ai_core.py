"""A stand-in for SAP AI Core, after the schema in sap-ai-sdk-gen 7.4.1. It refuses wrong shapes.

It is scripted like `ScriptedProvider`. `prompts` holds the messages as the model would get them,
`issued` the tokens given out; `revoke()` makes those invalid.
"""

import json
import re
import secrets
from typing import Annotated, Any, Literal
from urllib.parse import parse_qsl

import msgspec
from msgspec import Meta, Struct

from tests.support.provider import ScriptedProvider

CLIENT_ID, CLIENT_SECRET = "sb-client!b1|aicore!b2", "secret-1$+/&=value"
ORCHESTRATION, EMBEDDING = "d1orchestration", "d2embedding"
PLACEHOLDER = re.compile(r"\{\{\s*\?(\w+)\s*\}\}")


class Shape(Struct, forbid_unknown_fields=True):
    pass


class Message(Shape, tag_field="role"):
    pass


class System(Message, tag="system"):
    content: str


class User(Message, tag="user"):
    content: str


class Assistant(Message, tag="assistant"):
    content: str = ""
    tool_calls: list[dict] = []


class ToolResult(Message, tag="tool"):
    tool_call_id: str
    content: str


Messages = Annotated[list[System | User | Assistant | ToolResult], Meta(min_length=1)]
Level = Literal[0, 2, 4, 6]


class Function(Shape):
    name: Annotated[str, Meta(pattern="^[a-zA-Z0-9_-]{1,64}$")]
    description: str = ""
    parameters: dict = {}
    strict: bool = False


class Tool(Shape):
    type: Literal["function"]
    function: Function


class Prompt(Shape):
    template: Messages
    tools: list[Tool] = []


class Model(Shape):
    name: str
    version: str = "latest"
    params: dict[str, Any] = {}


class Templating(Shape):
    prompt: Prompt
    model: Model


class Filter(Shape):
    type: Literal["azure_content_safety"]
    config: dict[Literal["hate", "self_harm", "sexual", "violence"], Level]


class Filters(Shape):
    filters: Annotated[list[Filter], Meta(min_length=1)]


class Modules(Shape):
    prompt_templating: Templating
    filtering: dict[Literal["input", "output"], Filters] = {}


class Stream(Shape):
    enabled: bool = False
    chunk_size: int = 100


class Config(Shape):
    modules: Modules
    stream: Stream = msgspec.field(default_factory=Stream)


class CompletionRequest(Shape):
    config: Config
    placeholder_values: dict[str, str] = {}
    messages_history: Messages = []


class EmbeddingsRequest(Shape):
    config: dict[Literal["modules"], dict[Literal["embeddings"], dict[Literal["model"], Model]]]
    input: dict[Literal["text"], str | list[str]]


def error(code, message, location):
    return {"request_id": "orchestration-1", "code": code, "message": message, "location": location}


class AiCoreStandIn(ScriptedProvider):
    def __init__(self, tls=None):
        """With `tls`, a context that asks for a client certificate, tokens need one instead of the secret."""
        super().__init__()
        self._tls = tls

    def reset(self):
        super().reset()
        self.prompts, self.issued, self._valid = [], [], set()
        self.expires_in, self.token_status, self.resource_group = 43199, 200, "default"

    def revoke(self):
        self._valid.clear()

    @property
    def service_key(self):
        urls = {"url": self.origin, "serviceurls": {"AI_API_URL": self.origin}}
        return {"clientid": CLIENT_ID, "clientsecret": CLIENT_SECRET, **urls}

    @property
    def env(self):
        binding = {"name": "ai", "label": "aicore", "credentials": self.service_key}
        return {"VCAP_SERVICES": json.dumps({"aicore": [binding]})}

    async def handle(self, request, connection):
        if request.path == "/oauth/token":
            return self._issue_token(request, connection)
        if request.headers.get("authorization", "").removeprefix("Bearer ") not in self._valid:
            return connection.respond(401, "Jwt is expired")
        if request.headers.get("ai-resource-group") != self.resource_group:
            return connection.respond(400, "Missing or unknown resource group")
        try:
            return await self._infer(request, connection)
        except ValueError as fault:
            return connection.respond(400, {"error": error(400, str(fault), "request body")})

    async def _infer(self, request, connection):
        route = request.path.removeprefix("/v2/inference/deployments/")
        if route == f"{ORCHESTRATION}/v2/completion":
            body = msgspec.json.decode(request.content, type=CompletionRequest)
            self.prompts.append(_rendered(body))
            await self._chat(request, connection, body.config.stream.enabled, True, _envelope)
        elif route == f"{ORCHESTRATION}/v2/embeddings":
            texts = msgspec.json.decode(request.content, type=EmbeddingsRequest).input["text"]
            await self._embed(request, connection, texts, "float", _envelope)
        elif route == f"{EMBEDDING}/embeddings" and "api-version" in request.query:
            await self._embed(request, connection, request["input"], request.get("encoding_format"))
        else:
            connection.respond(404, {"error": {"code": "NotFound", "message": "No such deployment."}})

    def _issue_token(self, request, connection):
        form = dict(parse_qsl(request.content.decode()))
        expected = {"grant_type": "client_credentials", "client_id": CLIENT_ID}
        if self._tls:
            known = form == expected and connection.transport.get_extra_info("peercert")
        else:
            known = form == expected | {"client_secret": CLIENT_SECRET}
        if not known or self.token_status != 200:
            refusal = {"error": "invalid_client", "error_description": f"Bad credentials: {form}"}
            return connection.respond(self.token_status if known else 401, refusal)
        self.issued.append(token := secrets.token_hex(16))
        self._valid.add(token)
        answer = {"access_token": token, "token_type": "bearer", "expires_in": self.expires_in}
        return connection.respond(200, answer)


def _rendered(body):
    """The history as it is, then the template with its placeholders filled."""
    template = msgspec.to_builtins(body.config.modules.prompt_templating.prompt.template)
    used = {name for message in template for name in PLACEHOLDER.findall(message["content"])}
    if used != set(body.placeholder_values):
        raise ValueError("Placeholders and their values do not match.")
    for message in template:
        if "{{" in PLACEHOLDER.sub("", message["content"]):
            raise ValueError("The template holds an invalid placeholder.")
        message["content"] = PLACEHOLDER.sub(lambda m: body.placeholder_values[m[1]], message["content"])
    return msgspec.to_builtins(body.messages_history) + template


def _envelope(result):
    if not isinstance(result, dict) or "error" in result:
        return result
    if choices := result.get("choices"):
        # Chunks carry an empty string, not null, until the reply is finished.
        result = result | {"choices": [c | {"finish_reason": c["finish_reason"] or ""} for c in choices]}
    return {"request_id": "orchestration-1", "intermediate_results": {"llm": result}, "final_result": result}
