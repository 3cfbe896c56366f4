import itertools

import pytest

from core.home import Home
from core.settings import ChatSettings
from tests.support.provider import ScriptedProvider
from tests.support.site import running_site, sample_home

_numbers = itertools.count(1)


@pytest.fixture(scope="session")
def shared_provider():
    with ScriptedProvider() as provider:
        yield provider


@pytest.fixture(scope="session")
def shared_chat_site(shared_provider, tmp_path_factory):
    env = shared_provider.env | {"STEPWISE_PROVIDER_STALL_SECONDS": "3"}
    with running_site(sample_home(tmp_path_factory.mktemp("chat")), env=env) as site:
        yield site


@pytest.fixture
def provider(shared_provider):
    shared_provider.reset()
    return shared_provider


@pytest.fixture
def site(shared_chat_site, provider):
    """Chat is on, and every other setting has its default."""
    shared_chat_site.set(**ChatSettings(enabled=True).to_json())
    return shared_chat_site


@pytest.fixture
def learner(site):
    """Someone without history, whose quota is untouched."""
    name = f"learner-{next(_numbers)}"
    client = site.client(name)
    client.user_hash = Home(site.home).user_hash(name)
    return client
