import pytest

from tests.support.provider import ScriptedProvider
from tests.support.site import running_site, sample_home

DOCS_ORIGIN = "https://docs.example.com"
PUBLISH_KEY = "publish-key-0123456789"


@pytest.fixture(scope="session")
def provider():
    with ScriptedProvider() as scripted:
        yield scripted


@pytest.fixture(scope="session")
def site(provider, tmp_path_factory):
    """Public, with the development login and one other origin."""
    home = sample_home(tmp_path_factory.mktemp("home"), allowed_origins=[f"{DOCS_ORIGIN.upper()}:443/"])
    env = provider.env | {"CONTENT_API_KEY": PUBLISH_KEY}
    with running_site(home, env=env, command=["serve", "--access-log"]) as running:
        yield running
