import asyncio
import json
import ssl
import subprocess
import time

import httpx2
import pytest

from core.ledger.settings import update_settings
from core.models.chat import ChatRequest, ContentFiltered, ProviderSetupError, Reply, Usage
from core.models.embedding import EmbeddingModel, open_embedder
from tests.support import needs
from tests.support.ai_core import CLIENT_ID, CLIENT_SECRET, EMBEDDING, ORCHESTRATION, AiCoreStandIn, error
from tests.support.provider import chunks, delta, http_error, text, tool_call

HAZARD = "Why does {{ item.name }} or {{?content}} or {{?other}} fail?"
CALL = {"id": "c1", "type": "function", "function": {"name": "search", "arguments": "{}"}}
TOOL_TURN = [
    {"role": "system", "content": HAZARD},
    {"role": "user", "content": HAZARD},
    {"role": "assistant", "content": None, "tool_calls": [CALL]},
    {"role": "tool", "tool_call_id": "c1", "content": HAZARD},
]


@pytest.fixture
def ai_core():
    with AiCoreStandIn() as ai_core:
        yield ai_core


@pytest.fixture
def caller(connect, ai_core):
    return connect(ai_core.env, deployment_id=ORCHESTRATION)


def test_a_filtered_chat_streams_from_the_default_model(caller, ai_core):
    ai_core.queue(text("Run git add.", usage=(50, 5, 10)))
    reply = caller.stream(ChatRequest(caller.question.messages, temperature=0.2, max_tokens=99))
    assert (reply.text, reply.usage) == ("Run git add.", Usage(50, 5, 10))
    modules = ai_core.requests[0]["config"]["modules"]
    model = modules["prompt_templating"]["model"]
    assert (model["name"], model["params"]["max_tokens"]) == ("anthropic--claude-4.6-sonnet", 99)
    assert set(modules["filtering"]) == {"input", "output"}


@pytest.mark.parametrize("length", [2, 4])
def test_braces_reach_the_model_unchanged(caller, ai_core, length):
    ai_core.queue(tool_call("search", {"query": "templates"}))
    reply = caller.stream(ChatRequest(TOOL_TURN[:length], [caller.tool]))
    sent = [(message["role"], message["content"] or "") for message in TOOL_TURN[:length]]
    assert [(message["role"], message["content"]) for message in ai_core.prompts[0]] == sent
    assert reply.tool_calls[0].arguments == '{"query": "templates"}'


def test_a_turn_without_tools_carries_earlier_results_as_prose(caller, ai_core):
    caller.stream(ChatRequest(TOOL_TURN))
    *_, call, result = ai_core.prompts[0]
    assert not call["tool_calls"] and "search({})" in call["content"]
    assert result["role"] == "user" and HAZARD in result["content"]


def test_fill_is_one_unstreamed_call(caller, ai_core):
    ai_core.queue(tool_call("submitVerdict", {"verdict": "pass"}))
    assert caller.fill().tool_calls[0].name == "submitVerdict"
    (request,) = ai_core.requests
    assert "stream" not in request["config"]


@pytest.mark.parametrize("wrap", [lambda one: one, lambda one: [one]])
def test_errors_arrive_in_mid_stream(caller, ai_core, wrap):
    ai_core.queue(chunks(delta(content="Half"), {"error": wrap(error(500, "Model failed", "LLM Module"))}))
    failure = caller.failure()
    assert (failure.code, failure.request_id, caller.reply.text) == ("500", "orchestration-1", "Half")


@pytest.mark.parametrize(
    ("status", "location", "filtered"),
    [(400, "Filtering Module - Input Filter", True), (500, "Filtering Module", False), (400, "LLM", False)],
)
def test_the_input_filter_is_known_by_its_location(caller, ai_core, status, location, filtered):
    ai_core.queue(http_error(status, body={"error": error(status, "No.", location)}))
    assert (isinstance(caller.failure(), ContentFiltered), caller.reply.accepted) == (filtered, False)


def test_a_crowd_shares_one_token_and_one_renewal_after_a_401(caller, ai_core):
    async def crowd():
        await asyncio.gather(*(caller.read(caller.question, Reply()) for _ in range(20)))

    caller.run(crowd())
    ai_core.revoke()
    caller.run(crowd())
    assert (len(ai_core.issued), len(ai_core.requests)) == (2, 40)


def test_a_token_is_renewed_early_and_serves_on_if_that_fails(caller, ai_core, monkeypatch):
    real, passed = time.monotonic, 0
    monkeypatch.setattr(time, "monotonic", lambda: real() + passed)
    caller.stream()
    passed, ai_core.token_status = ai_core.expires_in - 200, 503
    caller.stream()
    passed, ai_core.token_status = passed + 10, 200
    caller.stream()
    used = [request.headers["authorization"].split()[1] for request in ai_core.requests]
    assert used == [ai_core.issued[0], ai_core.issued[0], ai_core.issued[1]]


def test_secrets_and_tokens_are_scrubbed(caller, ai_core):
    ai_core.default = lambda request: http_error(401, request.headers["authorization"])
    assert "Bearer [secret]" in caller.failure().body
    assert len(ai_core.requests) == 2
    ai_core.token_status = 401
    failure = caller.failure()
    assert (failure.code, caller.reply.accepted) == ("token_refused", False)
    assert "[secret]" in failure.body and CLIENT_SECRET not in failure.body


def test_the_resource_group_and_the_filter_are_options(connect, ai_core):
    ai_core.resource_group = "tutorials"
    environment = {
        "AICORE_SERVICE_KEY": json.dumps(ai_core.service_key),
        "AICORE_RESOURCE_GROUP": "tutorials",
    }
    connect(environment | {"STEPWISE_PROVIDER_CONTENT_FILTER": "false"}, deployment_id=ORCHESTRATION).stream()
    assert "filtering" not in ai_core.requests[0]["config"]["modules"]


def test_a_certificate_takes_the_place_of_the_secret(connect, tmp_path):
    certificate, key = tmp_path / "certificate.pem", tmp_path / "key.pem"
    command = "req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    command = [needs.program("openssl"), *command.split(), "-out", certificate, "-keyout", key]
    subprocess.run(command, check=True, capture_output=True)
    tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH, cafile=certificate)
    tls.load_cert_chain(certificate, key)
    tls.verify_mode = ssl.CERT_OPTIONAL
    with AiCoreStandIn(tls) as ai_core:
        pair = {"certificate": certificate.read_text().replace("\n", "\\n"), "key": key.read_text()}
        service_key = ai_core.service_key | pair | {"clientsecret": "", "url": "", "certurl": ai_core.origin}
        environment = {"AICORE_SERVICE_KEY": json.dumps(service_key), "SSL_CERT_FILE": str(certificate)}
        assert connect(environment, deployment_id=ORCHESTRATION).stream().finish_reason == "stop"
    with pytest.raises(ProviderSetupError, match="certificate"):
        connect({"AICORE_SERVICE_KEY": json.dumps(service_key | {"key": "x"})}, deployment_id="d").stream()


def test_embeddings_use_their_deployment_and_renew_the_token(configure, ai_core):
    embedder = open_embedder(configure(ai_core.env), EmbeddingModel("text-embedding-3-small", EMBEDDING))
    embedder.embed(["git add"])
    ai_core.revoke()
    assert embedder.embed(["git add", "git push"])[1] == Usage(4)


def test_embeddings_without_a_deployment_go_through_orchestration(configure, ai_core):
    home = configure(ai_core.env)
    embedder = open_embedder(home, EmbeddingModel("text-embedding-3-small"))
    with pytest.raises(ProviderSetupError, match="embeddingDeploymentId"):
        embedder.embed(["git add"])
    update_settings(home.ledger, {"deploymentId": ORCHESTRATION})
    assert embedder.embed(["git add"])[1] == Usage(2)


@pytest.mark.parametrize(
    ("template", "extra", "status"),
    [("Hi", {}, 200), ("{{ item }}", {}, 400), ("{{?unset}}", {}, 400), ("Hi", {"tool_choice": "auto"}, 400)],
)
def test_the_stand_in_refuses_wrong_shapes(ai_core, template, extra, status):
    form = {"grant_type": "client_credentials", "client_id": CLIENT_ID, "client_secret": CLIENT_SECRET}
    token = httpx2.post(f"{ai_core.origin}/oauth/token", data=form).json()["access_token"]
    prompt = {"template": [{"role": "user", "content": template}], **extra}
    response = httpx2.post(
        f"{ai_core.origin}/v2/inference/deployments/{ORCHESTRATION}/v2/completion",
        json={"config": {"modules": {"prompt_templating": {"prompt": prompt, "model": {"name": "m"}}}}},
        headers={"Authorization": f"Bearer {token}", "AI-Resource-Group": "default"},
    )
    assert response.status_code == status
