import pytest

from core.home import Home
from tests.support.site import write_config


@pytest.fixture
def home(tmp_path):
    """With an empty SQLite ledger, and no catalog."""
    opened = Home(tmp_path / "it's [a] home")
    engine = opened.ledger.engine
    yield opened
    engine.dispose()


@pytest.fixture(params=["sqlite", "postgresql"])
def any_home(request, tmp_path, monkeypatch):
    """Its ranges of ids are tiny, so that a few rows span several."""
    monkeypatch.setattr("pipelines.warehouse.ledger_copy.RANGE_SIZE", 4)
    monkeypatch.setattr("pipelines.warehouse.ledger_copy.RANGES_PER_FILE", 2)
    config = {} if request.param == "sqlite" else {"ledger_url": request.getfixturevalue("postgres_url")}
    monkeypatch.setenv("STEPWISE_SECRET_KEY", "k" * 64)
    opened = Home(write_config(tmp_path / "home", **config))
    yield opened
    opened.ledger.engine.dispose()
