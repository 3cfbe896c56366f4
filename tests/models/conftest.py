import asyncio
import os

import pytest

from core.home import Home
from core.models.chat import ChatRequest, ProviderError, Reply, ToolSpec
from core.models.providers import Providers
from core.settings import ChatSettings
from tests.support.provider import ScriptedProvider

PROVIDER_VARIABLES = ("OPENAI_", "AZURE_OPENAI_", "AICORE_", "VCAP_", "CHAT_MODEL_", "STEPWISE_PROVIDER_")


class Caller:
    """Calls the configured model as the server does, on one event loop, and keeps what it saw."""

    question = ChatRequest([{"role": "user", "content": "How do I stage a file?"}])
    tool = ToolSpec("submitVerdict", "Give the verdict.", {"type": "object", "properties": {}})

    def __init__(self, home, runner):
        self.providers, self.run = Providers(home), runner.run
        self.settings = ChatSettings()

    @property
    def model(self):
        return self.providers.chat_model(self.settings)

    async def read(self, request, reply):
        return [fragment async for fragment in self.model.stream(request, reply)]

    def stream(self, request=question):
        self.reply = Reply()
        self.fragments = self.run(self.read(request, self.reply))
        assert "".join(self.fragments) == self.reply.text
        return self.reply

    def fill(self, request=question, tool=tool):
        self.reply = Reply()
        self.run(self.model.fill(request, tool, self.reply))
        return self.reply

    def failure(self, method="stream"):
        with pytest.raises(ProviderError) as caught:
            getattr(self, method)()
        return caught.value


@pytest.fixture
def configure(monkeypatch, tmp_path):
    """Makes a home that sees only the given provider variables."""
    for name in [name for name in os.environ if name.startswith(PROVIDER_VARIABLES)]:
        monkeypatch.delenv(name)

    def configure(environment):
        for name, value in environment.items():
            monkeypatch.setenv(name, value)
        return Home(tmp_path)

    return configure


@pytest.fixture
def connect(configure):
    callers = []
    with asyncio.Runner() as runner:

        def connect(environment, **settings):
            callers.append(caller := Caller(configure(environment), runner))
            caller.settings = ChatSettings(**settings)
            return caller

        yield connect
        for caller in callers:
            runner.run(caller.providers.aclose())


@pytest.fixture
def provider():
    with ScriptedProvider() as provider:
        yield provider


@pytest.fixture
def caller(connect, provider):
    return connect(provider.env)
