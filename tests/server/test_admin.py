import json

import pytest
from sqlalchemy import select

from core.ledger.calls import model_calls
from core.ledger.runs import newest_request
from core.models.embedding import LOCAL_MODEL
from tests.server.conftest import PUBLISH_KEY
from tests.server.issuers import bearer
from tests.support.provider import API_KEY, http_error
from tests.support.site import stepwise

SETTINGS = "/admin/ChatSettings"


@pytest.fixture
def admin(site):
    return site.client(admin=True)


def test_a_patch_changes_only_its_fields_and_a_read_can_be_sent_back(admin):
    before = admin.get(SETTINGS).json()
    changed = admin.patch(SETTINGS, json={"temperature": 0.3}).json()
    assert changed == before | {"temperature": 0.3} == admin.get(SETTINGS).json()
    assert admin.patch(SETTINGS, json=before).json() == before


@pytest.mark.parametrize(
    "changes",
    [
        {"temperature": 1.5},
        {"enabled": "yes"},
        {"enabled": None},
        {"embeddingTopK": 0},
        {"maxTokens": 10**30},
        {"bannerText": "x" * 501},
        {"bannerText": "\ud800"},
        {"\ud800": 1},
        {"unknown": 1},
    ],
    ids=range(9),
)
def test_one_bad_value_changes_nothing(admin, changes):
    before = admin.get(SETTINGS).json()
    response = admin.patch(SETTINGS, content=json.dumps({"modelName": "other"} | changes))
    assert (response.status_code, response.json()["error"]["code"]) == (400, "invalid_settings")
    assert admin.get(SETTINGS).json() == before


def test_the_connection_test_is_metered_and_shows_the_providers_answer(site, admin, provider):
    provider.queue("OK", http_error(401, f"Incorrect API key provided: {API_KEY}."))
    good, bad = (admin.post(f"{SETTINGS}/AdminService.testConnection").json() for _ in range(2))
    assert good == {"ok": True} and not bad["ok"] and "Incorrect API key provided" in bad["error"]
    assert API_KEY not in bad["error"] + site.log()
    with site.ledger.read() as connection:
        tests = select(model_calls.c["outcome", "prompt_tokens"]).where(
            model_calls.c.feature == "connection-test"
        )
        assert connection.execute(tests.order_by(model_calls.c.id)).all() == [("ok", 100), ("error", 0)]


def test_seeding_needs_retrieval_and_requests_a_run(site, admin):
    site.set(ragEnabled=False)
    assert admin.post(f"{SETTINGS}/AdminService.seedEmbeddings").status_code == 400
    site.set(ragEnabled=True)
    assert admin.post(f"{SETTINGS}/AdminService.seedEmbeddings").json() == {"queued": True, "activeSlugs": 8}
    assert newest_request(site.ledger)[0] == "seed"


def test_steps_are_stale_while_another_embedding_model_is_chosen(site, admin):
    stats = admin.get("/admin/embeddings/stats").json()
    assert stats["activeManifest"] == admin.get("/healthz").json()["catalog"]
    assert (stats["slugs"], stats["slugsWithEmbeddings"], stats["missing"], stats["stale"]) == (8, 8, 0, 0)
    assert stats["embeddedSteps"] == stats["totalSteps"] > 8 and stats["lastRun"]["status"] == "succeeded"
    site.set(embeddingModel="text-embedding-3-small")
    assert admin.get("/admin/embeddings/stats").json() == stats | {"stale": stats["totalSteps"]}
    site.set(embeddingModel=LOCAL_MODEL)


@pytest.mark.parametrize(
    ("headers", "status", "body"),
    [
        ({}, 401, {"error": "Unauthorized"}),
        (bearer(PUBLISH_KEY[:-1]), 403, {"error": "Forbidden"}),
        ({"authorization": b"Bearer \xe9"}, 403, {"error": "Forbidden"}),
        (bearer(PUBLISH_KEY), 202, {"queued": True}),
    ],
)
def test_publishing_takes_the_key_and_no_login(admin, headers, status, body):
    response = admin.post("/content/publish", headers=headers)
    assert (response.status_code, response.json()) == (status, body)


def test_settings_from_the_command_line_reach_the_running_server(site, admin):
    typed = ["banner_text=a=b 5", "Enabled=True", "temperature=0.5", "modelName=4", "dailyTokenBudget=null"]
    settings = json.loads(stepwise("settings", "set", *typed, "--home", site.home, "--json").stdout)
    names = ("bannerText", "enabled", "temperature", "modelName", "dailyTokenBudget")
    assert [settings[name] for name in names] == ["a=b 5", True, 0.5, "4", None]
    assert settings == admin.get(SETTINGS).json()
    assert '"a=b 5"' in stepwise("settings", "show", "--home", site.home).stdout


@pytest.mark.parametrize(
    ("typed", "told"),
    [("enabled", "NAME=VALUE"), ("ragEnable=true", "ragEnabled?"), ("temperature=2", "temperature")],
)
def test_a_mistyped_setting_gets_one_sentence(tmp_path, typed, told):
    finished = stepwise("settings", "set", typed, "--home", tmp_path)
    assert finished.returncode == 1 and told in finished.stderr and finished.stderr.count("\n") == 1
