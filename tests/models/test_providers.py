import json
import os
import subprocess
import sys

import pytest

from core.models.chat import ChatRequest, ProviderSetupError
from tests.support.needs import ROOT
from tests.support.provider import ScriptedProvider

LOCAL = "http://127.0.0.1:9"
BINDING = json.dumps({"aicore": [{"credentials": {}}]})


@pytest.mark.parametrize(
    ("environment", "kind"),
    [
        ({"OPENAI_API_KEY": " "}, "none"),
        ({"VCAP_SERVICES": '{"xsuaa": [{"name": "aicore-login"}]}'}, "none"),
        ({"OPENAI_API_KEY": "k"}, "openai"),
        ({"OPENAI_BASE_URL": LOCAL}, "openai"),
        ({"OPENAI_API_KEY": "k", "AZURE_OPENAI_ENDPOINT": LOCAL}, "azure"),
        ({"OPENAI_API_KEY": "k", "VCAP_SERVICES": BINDING}, "sap-ai-core"),
        ({"VCAP_SERVICES": '{"user-provided": [{"tags": ["aicore"]}]}'}, "sap-ai-core"),
        ({"AICORE_SERVICE_KEY": "{}"}, "sap-ai-core"),
        ({"VCAP_SERVICES": BINDING, "STEPWISE_PROVIDER_KIND": "none"}, "none"),
    ],
)
def test_the_environment_chooses_the_provider(connect, environment, kind):
    caller = connect(environment)
    assert caller.providers.kind == kind
    assert caller.providers.needs_deployment(caller.settings) == (kind in ("azure", "sap-ai-core"))


def test_without_a_provider_there_is_no_model_and_no_client_is_imported(connect, tmp_path):
    assert connect({}).model is None
    program = (
        "import sys; from core.home import Home; from core.models.providers import Providers;"
        f"Providers(Home({str(tmp_path)!r})).warm_up(); sys.exit('openai' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", program], cwd=ROOT, env=os.environ).returncode == 0


@pytest.mark.parametrize(
    ("environment", "named"),
    [
        ({"STEPWISE_PROVIDER_KIND": "openai"}, "OPENAI_API_KEY"),
        ({"OPENAI_BASE_URL": "localhost:11434"}, "OPENAI_BASE_URL"),
        ({"OPENAI_BASE_URL": "http://127.0.0.1:port"}, "OPENAI_BASE_URL"),
        ({"OPENAI_BASE_URL": "http://me:hunter2@127.0.0.1"}, "user name"),
        ({"OPENAI_BASE_URL": LOCAL, "OPENAI_API_KEY": "hunter2…"}, "OPENAI_API_KEY"),
        ({"AZURE_OPENAI_API_KEY": "hunter2"}, "AZURE_OPENAI_ENDPOINT"),
        ({"AZURE_OPENAI_ENDPOINT": LOCAL}, "AZURE_OPENAI_API_KEY"),
        ({"STEPWISE_PROVIDER_KIND": "sap-ai-core"}, "AICORE_SERVICE_KEY"),
        ({"AICORE_SERVICE_KEY": '{"clientsecret": "hunter2"'}, "AICORE_SERVICE_KEY"),
        ({"VCAP_SERVICES": BINDING}, "clientid"),
        ({"VCAP_SERVICES": BINDING[:-1]}, "VCAP_SERVICES"),
    ],
)
def test_a_setup_mistake_is_named_without_its_secret(connect, environment, named):
    caller = connect(environment, deployment_id="d1")
    caller.providers.warm_up()
    with pytest.raises(ProviderSetupError, match=named) as caught:
        caller.providers.chat_model(caller.settings)
    assert "hunter2" not in str(caught.value)


def test_the_model_name_falls_back_on_the_variable_and_then_the_default(connect, provider):
    assert connect(provider.env).model.name == "gpt-4.1-mini"
    assert connect({"CHAT_MODEL_NAME": "from-variable"}, model_name=" ").model.name == "from-variable"
    assert connect({}, model_name="from-settings").model.name == "from-settings"


def test_a_compatible_server_needs_no_key(connect, provider):
    connect({"OPENAI_BASE_URL": f" {provider.url}/\n"}).stream()
    (request,) = provider.requests
    assert (request.path, "authorization" in request.headers) == ("/v1/chat/completions", False)


@pytest.mark.parametrize("suffix", ["/", "/openai/v1/"])
def test_azure_is_called_by_deployment_with_its_own_key(connect, provider, suffix):
    environment = {"AZURE_OPENAI_ENDPOINT": provider.origin + suffix, "AZURE_OPENAI_API_KEY": "azure-key"}
    caller = connect(environment | {"OPENAI_API_KEY": "other-key"}, deployment_id="gpt-4.1")
    caller.stream(ChatRequest(caller.question.messages, max_tokens=9))
    (request,) = provider.requests
    assert (request.path, set(request.query)) == (
        "/openai/deployments/gpt-4.1/chat/completions",
        {"api-version"},
    )
    assert (request.headers["api-key"], "authorization" in request.headers) == ("azure-key", False)
    assert (request["max_completion_tokens"], caller.model.name) == (9, "gpt-4.1")


@pytest.mark.parametrize("deployment", [None, "..", "a/b", "a?b"])
def test_a_deployment_cannot_name_another_path(connect, deployment):
    caller = connect({"AZURE_OPENAI_ENDPOINT": LOCAL, "AZURE_OPENAI_API_KEY": "k"}, deployment_id=deployment)
    with pytest.raises(ProviderSetupError, match="deployment"):
        caller.providers.chat_model(caller.settings)


def test_calls_go_through_the_configured_proxy(connect, provider):
    with ScriptedProvider() as proxy:
        connect(provider.env | {"http_proxy": proxy.origin, "no_proxy": "", "NO_PROXY": ""}).stream()
        assert [request.path for request in proxy.requests] == [f"{provider.url}/chat/completions"]
