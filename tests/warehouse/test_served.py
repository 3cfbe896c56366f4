"""From real requests, through a real server and the scripted provider, to what analysts and admins see."""

import json
import sqlite3
from contextlib import closing

import pytest

from core.home import Home
from tests.chat.talk import ask, body, offered, tool_results
from tests.support.provider import ScriptedProvider, filtered_prompt, http_error, text, tool_call
from tests.support.site import SAMPLE, eventually, ingested_home, running_site, stepwise
from tests.warehouse import rows
from tests.warehouse.rows import refresh

PYTEST = "python-testing-with-pytest"
LEARNER = "learner-4711@example.test"
ADMIN_PAGE = {"kind": "admin"}
FEATURES = ("enabled", "ragEnabled", "validateAnswerEnabled", "codeCheckEnabled")


@pytest.fixture(scope="module")
def provider():
    with ScriptedProvider() as scripted:
        yield scripted


@pytest.fixture(scope="module")
def site(provider, tmp_path_factory):
    """Its embeddings are the provider's too, so that every token of the run has been reported."""
    home = tmp_path_factory.mktemp("home")
    chosen = ("embeddingModel=text-embedding-3-small", "modelName=gpt-4o-mini")
    assert stepwise("settings", "set", *chosen, "--home", home).returncode == 0
    ingested_home(home, SAMPLE, env=provider.env)
    with running_site(home, env=provider.env, workers=2, settings=dict.fromkeys(FEATURES, True)) as running:
        assert running.client(admin=True).get("/admin/spend").json()["refreshedAt"] is None
        mixed_run(running, provider)
        running.reported = provider.reported.copy()
        finished = stepwise("report", "--json", "--home", home)
        assert finished.returncode == 0, finished.stderr
        running.report = json.loads(finished.stdout)
        yield running


def verdict(usage, **fields):
    return lambda request: tool_call(request["tools"][0]["function"]["name"], fields, usage=usage)


def mixed_run(site, provider):
    client = site.client(LEARNER)

    def answer(words):
        sent = {"tutorialSlug": PYTEST, "stepNumber": 2, "questionId": "validate-2", "submittedAnswer": words}
        return client.post("/api/validate-answer", json=sent).json()

    provider.queue(text("Stage it.", usage=(17_903, 11, 17_817)))
    assert ask(client).types[-1] == "done"
    provider.queue(
        tool_call("searchTutorials", {"query": "git"}, usage=(211, 13)), text("No.", usage=(307, 17))
    )
    site.set(embeddingMinScore=0.9)  # The scripted vectors find some likeness in anything.
    assert ask(client, "Wombat xylophone?").types[-1] == "done"
    site.set(embeddingMinScore=None)
    for failure in (http_error(400), filtered_prompt(), text("Half an", then="break")):
        provider.queue(failure)
        assert ask(client).types[-1] == "error"
    provider.queue(text("Half an answer ", then="stall"))
    with client.stream("POST", "/chat/stream", json=body()) as response:
        assert any('"delta"' in line for line in response.iter_lines())

    provider.queue(verdict((401, 19, 128), verdict="fail", summary="Quokka feedback."))
    assert [answer("Zanzibar guesswork")["verdict"] for _ in range(2)] == ["fail", "fail"]
    provider.queue(verdict((503, 23), verdict="perhaps"))
    assert answer("Zanzibar again")["errorReason"] == "schema"
    provider.queue(http_error(400))
    assert answer("Zanzibar once more")["errorReason"] == "upstream"
    provider.queue(verdict((601, 29), verdict="pass", summary="Quokka.", correctAspects=[], suggestions=[]))
    code = {"tutorialSlug": PYTEST, "stepNumber": 4, "submittedCode": "def test_zanzibar(): ..."}
    assert client.post("/api/codecheck", json=code).json()["verdict"] == "pass"
    stray = {"tutorialSlug": "zanzibar", "stepNumber": 1, "questionId": "zanzibar", "submittedAnswer": "x"}
    assert client.post("/api/validate-answer", json=stray).json()["errorReason"] == "question_missing"
    assert client.post("/api/completeStep", json={"slug": "git-first-commit", "stepNumber": 1}).is_success

    def cancelled():
        with site.ledger.read() as connection:
            return connection.exec_driver_sql("SELECT 1 FROM model_calls WHERE outcome = 'cancelled'").all()

    eventually(cancelled)


def test_reported_tokens_equal_the_providers_exactly(site):
    home, reported = Home(site.home), site.reported
    sums = "SELECT sum(prompt_tokens), sum(completion_tokens), sum(cached_tokens) FROM model_calls"
    chat = (reported["prompt_tokens"], reported["completion_tokens"], reported["cached_tokens"])
    assert rows.ask(home, f"{sums} WHERE NOT estimated AND feature <> 'embedding'") == [chat]
    assert chat == (19_926, 112, 17_945)
    assert rows.ask(home, f"{sums} WHERE feature = 'embedding'") == [(reported["embedding_tokens"], 0, 0)]
    estimated = "SELECT outcome, prompt_tokens > 0 FROM model_calls WHERE estimated ORDER BY ALL"
    assert rows.ask(home, estimated) == [("cancelled", True), ("error", True)]
    assert site.report["total"]["unpricedCalls"] == 0


def test_submissions_cost_what_their_calls_did(site):
    query = "SELECT graded_by, prompt_tokens, cached_tokens, 1e6 * cost_usd FROM submissions ORDER BY id"
    assert rows.ask(Home(site.home), query) == [
        ("model", 401, 128, pytest.approx(273 * 0.15 + 128 * 0.075 + 19 * 0.6)),
        ("stored", 0, 0, 0),
        ("model", 503, 0, pytest.approx(503 * 0.15 + 23 * 0.6)),
        ("model", 0, 0, 0),
        ("model", 601, 0, pytest.approx(601 * 0.15 + 29 * 0.6)),
        (None, 0, 0, 0),
    ]


def test_progress_and_unanswered_questions_are_counted(site):
    home = Home(site.home)
    assert rows.ask(home, "SELECT slug, learners, completed FROM completions") == [("git-first-commit", 1, 0)]
    assert rows.ask(home, "SELECT questions, unanswered FROM unanswered_by_tutorial") == [(6, 1)]


def test_the_file_holds_no_reference_no_learners_text_and_no_identity(site):
    home = Home(site.home)
    tables = rows.column(home, "SHOW TABLES")
    # Compression can hide text from a search of the bytes, and deleted rows from a query.
    held = str([rows.ask(home, f"FROM {table}") for table in tables]).encode()
    held = (held + (site.home / "spend.duckdb").read_bytes()).lower()
    with closing(sqlite3.connect(home.ledger_file)) as connection:
        ledger = "".join(connection.iterdump()).encode().lower()
    assert home.user_hash(LEARNER).encode() in held
    for secret in ("zanzibar", "quokka", "4711@example", "wombat", "stops at the first failing assert"):
        assert secret.encode() in ledger
        assert secret.encode() not in held
    assert b"test_blank_name_is_refused" not in held


def test_only_admins_see_the_spend_that_the_report_shows(site):
    assert site.client().get("/admin/spend").status_code == 401
    assert site.client("learner-1").get("/admin/spend").status_code == 403
    admin = site.client(admin=True)
    assert admin.get("/admin/spend").json() == site.report
    assert admin.get("/admin/spend?days=0").is_client_error
    assert site.report["avoided"][0]["byStoredVerdict"] == 1


def run_saved_query(site, provider, arguments, *, admin=True, page=ADMIN_PAGE):
    provider.queue(tool_call("runSavedQuery", arguments), "There.")
    frames = ask(site.client("user-1", admin=admin), page=page).of("analytics-result")
    return frames, tool_results(provider.requests[-1])[-1]


@pytest.mark.parametrize(("admin", "page"), [(False, ADMIN_PAGE), (True, {"kind": "generic"})])
def test_the_tool_needs_both_the_role_and_the_page(site, provider, admin, page):
    frames, result = run_saved_query(site, provider, {"name": "daily_spend"}, admin=admin, page=page)
    assert (frames, result) == ([], {"error": "unknown_tool"})
    assert "runSavedQuery" not in offered(provider.requests[-1])


def test_the_tool_runs_saved_queries_by_name_and_nothing_else(site, provider):
    home = Home(site.home)
    rows.team_query(home, "many.sql", "SELECT range AS n, DATE '2026-01-02' AS day FROM range(70)")
    rows.team_query(home, "broken.sql", "SELECT nothing")
    refresh(home)
    (frame,), result = run_saved_query(site, provider, {"name": "many"})
    assert (len(frame["rows"]), frame["totalRows"]) == (50, 70)
    assert frame["rows"][49] == result["rows"][49] == {"n": 49, "day": "2026-01-02"}

    (frame,), _ = run_saved_query(site, provider, {"name": "ai grading - daily token spend (code-check)"})
    assert frame["name"] == "AI grading — Daily token spend (code-check)"
    assert frame["rows"][0]["sum_total_tokens"] == 630

    assert run_saved_query(site, provider, {"name": "broken"})[1]["error"] == "query_failed"
    for arguments in ({"name": "model_calls"}, {"name": "many; SELECT 1"}, {"name": "?"}, {"name": 1}, {}):
        frames, result = run_saved_query(site, provider, arguments)
        assert (frames, result["error"]) == ([], "unknown_query")
        assert {"many", "daily_spend", "broken"} & result["available"].keys() == {"many", "daily_spend"}
