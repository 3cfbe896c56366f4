import json

from core.home import Home
from core.ledger.runs import request_run
from core.ledger.sources import save_source
from core.source import Source
from tests.server.issuers import TokenIssuer
from tests.support.provider import API_KEY, ScriptedProvider, http_error
from tests.support.site import sample_home, stepwise, write_config


def examine(home, env=None):
    """The exit code, and the findings by status."""
    finished = stepwise("doctor", "--home", home, "--json", env=env)
    found = {"ok": {}, "warning": {}, "failure": {}}
    for finding in json.loads(finished.stdout)["findings"]:
        assert (finding["fix"] is None) == (finding["status"] == "ok")
        found[finding["status"]][finding["check"]] = f"{finding['message']} {finding['fix']}"
    return finished.returncode, found


def test_a_sound_deployment_passes_with_advice(tmp_path):
    with ScriptedProvider() as provider, TokenIssuer() as issuer:
        signin = {"issuer": issuer.origin, "client_id": "stepwise", "admin_subjects": ["admin-1"]}
        code, found = examine(
            sample_home(tmp_path, public_url="https://learn.example", signin=signin), provider.env
        )
    assert (code, found["failure"], provider.calls) == (0, {}, 1)
    assert {"ledger", "storage", "sources", "catalog", "chat model", "embeddings"} <= found["ok"].keys()
    assert "https://learn.example/auth/callback" in found["ok"]["sign-in"]
    assert "settings set enabled=true" in found["warning"]["flags"]
    assert "stepwise up" in found["warning"]["schedules"]


def test_each_fault_is_named_with_its_fix(tmp_path):
    with ScriptedProvider() as provider, TokenIssuer() as issuer:
        provider.default, issuer.discovery = http_error(401, f"Bad key {API_KEY}."), {"issuer": "other"}
        home = Home(
            sample_home(tmp_path, access="guests", signin={"issuer": issuer.origin, "client_id": "a"})
        )
        save_source(home.ledger, Source(name="lost", location=str(tmp_path / "lost")))
        request_run(home.ledger, "publish")
        next((tmp_path / "catalog").glob("*.duckdb")).write_bytes(b"damaged")
        code, found = examine(tmp_path, provider.env | {"STEPWISE_SECRET_KEY": "short"})
    expected = {
        "sources": "sources remove lost",
        "catalog": "ingest --force",
        "schedules": "no daemon is running",
        "chat model": "Bad key",
        "sign-in": "calls itself other",
        "flags": "dailyTokenBudget",
    }
    assert code == 1 and found["failure"].keys() == expected.keys() and API_KEY not in str(found)
    assert all(words in found["failure"][check] for check, words in expected.items())
    assert "STEPWISE_SECRET_KEY" in found["warning"]["sign-in"]


def test_a_damaged_ledger_ends_the_examination(tmp_path):
    (tmp_path / "ledger").mkdir()
    Home(tmp_path).ledger_file.write_bytes(b"damaged" * 1000)
    code, found = examine(tmp_path)
    assert (code, list(found["failure"]), list(found["ok"])) == (1, ["ledger"], ["configuration"])


def test_a_mistyped_option_or_home_is_told_in_plain_text(tmp_path):
    finished = stepwise("doctor", "--home", write_config(tmp_path, signin={"isuer": "a"}))
    assert finished.returncode == 1 and "isuer" in finished.stdout and "Fix:" in finished.stdout
    assert "no home" in stepwise("doctor", "--home", tmp_path / "typo").stdout
    assert not (tmp_path / "typo").exists()
