import json
import logging
import re

import pytest
from fastapi.testclient import TestClient
from hypothesis import given
from hypothesis import strategies as st

from core.home import Home
from core.settings import SETTINGS_ID
from core.store import UnreadableFile
from serving.app import create_app
from serving.logs import Formatter
from serving.responses import Json
from tests.server.conftest import DOCS_ORIGIN
from tests.support.needs import ROOT
from tests.support.site import SAMPLE, eventually, ingested_home, running_site, write_config

KIB = 1024


def test_the_public_configuration_has_three_fields_and_follows_the_settings(site):
    for enabled, banner in ((True, "Beta"), (False, None)):
        site.set(enabled=enabled, bannerText=banner)
        assert site.client().get("/api/ChatConfig").json() == {
            "ID": SETTINGS_ID,
            "enabled": enabled,
            "bannerText": banner,
        }


def test_a_tutorial_is_public_under_any_letter_case(site):
    tutorial = site.client().get("/api/tutorials/Git-First-Commit").json()
    assert tutorial.keys() == {"slug", "title", "description", "tags", "steps"}
    assert (tutorial["slug"], tutorial["steps"][0]["title"]) == ("git-first-commit", "Create a repository")
    assert site.client().get("/api/tutorials/none").status_code == 404


def test_responses_carry_the_security_headers(site):
    for path in ("/healthz", "/auth/user", "/api/tutorials/none", "/login"):
        headers = site.client().get(path).headers
        assert (headers["x-content-type-options"], headers["cache-control"]) == ("nosniff", "no-store")
        assert "frame-ancestors 'none'" in headers["content-security-policy"] and "server" not in headers


@pytest.mark.parametrize("origin", [DOCS_ORIGIN, f"{DOCS_ORIGIN}.other.example", "null"])
def test_only_configured_origins_may_read_and_post(site, origin):
    client, is_allowed = site.client("learner-1"), origin == DOCS_ORIGIN
    asking = {
        "access-control-request-method": "POST",
        "access-control-request-headers": "content-type,x-csrf-token",
    }
    assert client.options("/chat/stream", headers={"origin": origin} | asking).is_success is is_allowed
    headers = client.get("/auth/user", headers={"origin": origin}).headers
    assert headers.get("access-control-allow-origin") == (origin if is_allowed else None)
    if is_allowed:
        assert headers["access-control-allow-credentials"] == "true"
        assert "x-csrf-token" in headers["access-control-expose-headers"]


@pytest.mark.parametrize(
    "body",
    [
        b"",
        b"{",
        b"\xff",
        b'{"temperature": NaN}',
        b'{"temperature": 1e999}',
        b"[" * 60_000,
        b"[" * 40 + b"]" * 40,
        b"9" * 5000,
    ],
    ids=range(8),
)
def test_malformed_json_is_refused(site, body):
    response = site.client(admin=True).patch("/admin/ChatSettings", content=body)
    assert (response.status_code, response.json()) == (400, {"error": "invalid_body"})


def test_a_body_may_reach_its_limit_but_not_pass_it(site):
    admin, fitting = site.client(admin=True), b"\xef\xbb\xbf{}".ljust(64 * KIB)
    assert admin.patch("/admin/ChatSettings", content=fitting).status_code == 200
    assert admin.patch("/admin/ChatSettings", content=fitting + b" ").status_code == 413
    assert admin.patch("/admin/ChatSettings", content=iter([fitting, b" "])).status_code == 413


def test_a_bad_parameter_is_not_echoed(site):
    response = site.client().get("/login", params={"user": "x" * 300})
    assert (response.status_code, response.json()) == (400, {"error": "invalid_body"})


@given(st.text(st.characters() | st.sampled_from('\ud800"\\')))
def test_any_text_can_be_sent_as_json(text):
    assert json.loads(Json({"text": [text]}).body) == {"text": [text]}


@pytest.mark.parametrize(
    ("kind", "status", "code"), [(ValueError, 500, "internal"), (UnreadableFile, 503, "content_unavailable")]
)
def test_a_fault_is_answered_across_origins_and_logged_without_the_request(
    tmp_path, caplog, kind, status, code
):
    app = create_app(Home(write_config(tmp_path, allowed_origins=[DOCS_ORIGIN])))

    @app.put("/fault")
    def fault(text: str):
        try:
            float(text)
        except ValueError as error:
            raise kind(text if kind is ValueError else "A file is damaged.") from error

    caplog.handler.setFormatter(Formatter())
    caplog.set_level(logging.ERROR)
    response = TestClient(app).put(
        "/fault", params={"text": "a-learners-words"}, headers={"origin": DOCS_ORIGIN}
    )
    assert (response.status_code, response.json()["error"]) == (status, code)
    assert response.headers["access-control-allow-origin"] == DOCS_ORIGIN
    assert ("in fault" if kind is ValueError else "A file is damaged.") in caplog.text
    assert "a-learners-words" not in caplog.text + response.text


def test_the_server_outlasts_its_database(tmp_path, postgres, postgres_url):
    env = {"STEPWISE_SECRET_KEY": "shared-between-machines"}
    with running_site(write_config(tmp_path, ledger_url=postgres_url), env=env) as site:
        client = site.client("learner-1")
        postgres.stop()
        try:
            response = client.get("/api/ChatConfig")
            assert (response.status_code, response.json()["error"]) == (503, "ledger_unavailable")
            assert "127.0.0.1" not in response.text and client.get("/auth/user").status_code == 200
        finally:
            postgres.start()
        assert client.get("/api/ChatConfig").status_code == client.post("/logout").status_code == 200


def test_an_empty_home_is_starting_until_something_is_published(tmp_path):
    with running_site(tmp_path, settings={"ragEnabled": True}) as site:
        admin = site.client(admin=True)
        assert admin.get("/healthz").json() == {"error": "service_starting"}
        assert admin.post("/admin/ChatSettings/AdminService.seedEmbeddings").status_code == 409
        stats = admin.get("/admin/embeddings/stats").json()
        assert stats.pop("activeManifest") is stats.pop("lastRun") is None and set(stats.values()) == {0}
        ingested_home(tmp_path, SAMPLE)
        eventually(lambda: admin.get("/healthz").status_code == 200)


def operations(site):
    paths = site.client().get("/openapi.json").json()["paths"]
    return [(method.upper(), path, each) for path in paths for method, each in paths[path].items()]


def test_every_admin_and_publisher_route_is_guarded(site):
    visitor, learner = site.client(), site.client("learner-1")
    guarded = [
        (method, path) for method, path, _ in operations(site) if path.startswith(("/admin/", "/content/"))
    ]
    assert len(guarded) > 10
    for method, path in guarded:
        path = re.sub(r"\{.*?\}", "1", path)
        assert visitor.request(method, path).status_code == 401, path
        assert learner.request(method, path).status_code == (403 if "/admin/" in path else 401), path


def test_every_route_is_documented(site):
    page, manual = site.client().get("/docs").text, (ROOT / "docs" / "api.md").read_text()
    assert "<script" not in page and not re.search(r'(href|src)="(https?:)?//', page)
    for method, path, operation in operations(site):
        assert operation.get("description") and operation.get("tags"), path
        assert f"<code>{path}</code>" in page
        assert re.search(f"`{method} {re.escape(path)}[`?]", manual), f"{method} {path}"
