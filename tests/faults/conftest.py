import pytest

from tests.support.provider import ScriptedProvider, text, tool_call


def assistant_or_grader(request):
    if request.get("stream"):
        return text("Knead it well.")
    return tool_call(request["tools"][0]["function"]["name"], {"verdict": "pass", "summary": "Yes."})


@pytest.fixture
def provider():
    with ScriptedProvider() as provider:
        provider.default = assistant_or_grader
        yield provider
