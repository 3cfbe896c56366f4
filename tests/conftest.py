import os

import pytest
from hypothesis import HealthCheck, settings

from core.ledger.database import Ledger
from tests.support.postgres import running_postgres

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True, scope="session")
def no_deployment_in_the_environment():
    """Tests must never reach a developer's real provider, ledger or home."""
    prefixes = (
        "STEPWISE_",
        "OPENAI_",
        "AZURE_OPENAI_",
        "AICORE_",
        "VCAP_",
        "DAGSTER_",
        "CHAT_MODEL",
        "CONTENT_API",
    )
    for name in list(os.environ):
        if name.startswith(prefixes) and not name.startswith("STEPWISE_TEST_"):
            del os.environ[name]


@pytest.fixture(scope="session")
def postgres():
    with running_postgres() as server:
        yield server


@pytest.fixture
def postgres_url(postgres):
    return postgres.new_database()


@pytest.fixture(params=["sqlite", "postgresql"])
def ledger(request, tmp_path):
    on_disk = request.param == "sqlite"
    opened = Ledger.open(tmp_path / "ledger.sqlite" if on_disk else request.getfixturevalue("postgres_url"))
    yield opened
    opened.engine.dispose()


@pytest.fixture
def publish(tmp_path):
    from tests.support.content import Publisher

    return Publisher(tmp_path / "home")


@pytest.fixture
def source(tmp_path):
    from tests.support.content import BICYCLE, BREAD, tutorial

    tutorial(tmp_path / "source", "bread", BREAD)
    tutorial(tmp_path / "source", "bicycle", BICYCLE)
    return tmp_path / "source"
