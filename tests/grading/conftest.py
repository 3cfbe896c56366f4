from contextlib import contextmanager

import pytest

from tests.grading.support import CONTENT_KEY, SETTINGS, says
from tests.support.provider import ScriptedProvider
from tests.support.site import SAMPLE, ingested_home, running_site, sample_home


@pytest.fixture(scope="package")
def scripted():
    with ScriptedProvider() as provider:
        yield provider


@pytest.fixture
def provider(scripted):
    scripted.reset()
    scripted.default = says()
    return scripted


@pytest.fixture(scope="package")
def serve():
    @contextmanager
    def serve(home, env=None, **options):
        env = {"CONTENT_API_KEY": CONTENT_KEY} | (env or {})
        with running_site(home, env=env, settings=SETTINGS, **options) as site:
            site.anonymous, site.admin = site.client(), site.client(admin=True)
            yield site

    return serve


@pytest.fixture(scope="package")
def sqlite_site(serve, scripted, tmp_path_factory):
    with serve(sample_home(tmp_path_factory.mktemp("home")), scripted.env, workers=2) as site:
        yield site


@pytest.fixture(scope="package")
def postgresql_site(serve, scripted, postgres, tmp_path_factory):
    env = scripted.env | {"STEPWISE_SECRET_KEY": "shared-by-every-machine-0123456789abcdef"}
    home = ingested_home(tmp_path_factory.mktemp("home"), SAMPLE, env=env, ledger_url=postgres.new_database())
    with serve(home, env, workers=2) as site:
        yield site
        site.ledger.engine.dispose()


@pytest.fixture(scope="package")
def modelless_site(serve, tmp_path_factory):
    with serve(sample_home(tmp_path_factory.mktemp("home"), answers="server")) as site:
        yield site


@pytest.fixture
def site(sqlite_site, provider):
    """Two workers, on SQLite, with a scripted model."""
    sqlite_site.set(**SETTINGS)
    return sqlite_site


@pytest.fixture(params=["sqlite", "postgresql"])
def each_site(request, provider):
    site = request.getfixturevalue(f"{request.param}_site")
    site.set(**SETTINGS)
    return site


@pytest.fixture
def no_model(modelless_site):
    """No model, and every answer graded on the server."""
    modelless_site.set(**SETTINGS)
    return modelless_site
