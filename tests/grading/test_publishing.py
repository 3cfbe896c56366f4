import json
import shutil

import pytest

from core.ledger.specs import published_specs
from tests.grading.support import (
    PUBLISHER,
    SLUG,
    answer,
    check,
    learner,
    out_of_order,
    outcome,
    post,
    publish,
    publish_code,
    question,
)
from tests.support.site import SAMPLE, eventually, ingested_home

ANSWERS, CODE = "/content/validate-answer-specs", "/content/code-check-specs"
SPEC = question()
CODE_SPEC = {"slug": SLUG, "stepNumber": 1, "goal": "Print."}


def send(site, path, body):
    response = post(site.anonymous, path, body, PUBLISHER)
    return response.status_code, response.json()


@pytest.mark.parametrize("path", [ANSWERS, CODE])
def test_only_a_publisher_may_publish(site, path):
    assert post(site.admin, path, {}).status_code == 401
    assert post(site.anonymous, path, {}, {"Authorization": "Bearer wrong"}).status_code == 403
    assert send(site, path, {"specs": ["x" * 5 * 2**20]})[0] == 413


@pytest.mark.parametrize(
    ("body", "status", "error"),
    [
        ({"slug": None}, 400, "invalid_body"),
        ({"slug": " "}, 400, "invalid_body"),
        ({"specs": {}}, 400, "invalid_body"),
        ({"specs": [None]}, 400, "invalid_spec"),
        ({"specs": [SPEC | {"stepNumber": "one"}]}, 400, "invalid_spec"),
        ({"specs": [SPEC | {"stepNumber": 10**40}]}, 400, "invalid_spec"),
        ({"specs": [SPEC | {"questionId": ""}]}, 400, "invalid_spec"),
        ({"specs": [SPEC | {"correctAnswer": 1}]}, 400, "invalid_spec"),
        ({"specs": [SPEC | {"questionText": "é" * 5001}]}, 400, "too_long"),
        ({"slug": "unknown"}, 404, "tutorial_not_found"),
    ],
)
def test_a_refused_sidecar_changes_nothing(site, body, status, error):
    publish(site, question("kept", "regex-substring"))
    assert send(site, ANSWERS, {"slug": SLUG, "specs": [SPEC]} | body) == (status, {"error": error})
    assert outcome(answer(learner(site), "kept")) == (200, "pass")


def test_a_repeated_question_is_named(site):
    refusal = {"error": "duplicate_spec_key", "stepNumber": 1, "questionId": "q1"}
    assert send(site, ANSWERS, {"slug": SLUG, "specs": [SPEC, SPEC]}) == (400, refusal)


def test_a_sidecar_replaces_the_specs_and_an_empty_one_clears_them(each_site):
    client = learner(each_site)
    assert publish(each_site, question(), question(step=2), slug=SLUG.upper()).json() == {
        "ok": True,
        "count": 2,
    }
    assert outcome(answer(client, "x", step=2)) == (200, "partial")
    assert publish(each_site).json() == {"ok": True, "count": 0}
    assert outcome(answer(client, "x", step=2)) == (200, "question_missing")
    assert outcome(answer(client, "x", step=3, id="validate-3")) == (200, "question_missing")


@pytest.mark.parametrize(
    "pattern", ["(", "a{99999999}", "\\", "[z-a]", "x" * 10_000, "\ud800(", r"\x{FFFFFF}"]
)
def test_an_invalid_pattern_leaves_the_judging_to_the_model(site, pattern):
    publish(site, question(pattern, "regex"))
    assert outcome(answer(learner(site), "y")) == (200, "partial")


def test_code_specs_are_upserted_and_a_bad_one_stops_them_all(each_site, provider):
    publish_code(each_site, step=2, goal="Kept.")
    specs = [CODE_SPEC, CODE_SPEC | {"slug": "Unknown"}, CODE_SPEC | {"slug": "sql-first-queries"}]
    assert send(each_site, CODE, {"specs": specs}) == (200, {"upserted": 2, "skipped": ["unknown"]})
    for fault in {"goal": " "}, {"slug": 1}, {"stepNumber": 0}:
        specs = [CODE_SPEC | {"goal": "Changed."}, CODE_SPEC | fault]
        assert send(each_site, CODE, {"specs": specs}) == (400, {"error": "invalid_spec"})
    assert send(each_site, CODE, {}) == (400, {"error": "invalid_body"})
    check(learner(each_site), "x"), check(learner(each_site), "x", step=2)
    assert [request["messages"][1]["content"].split("\n")[1] for request in provider.requests] == [
        "Print.",
        "Kept.",
    ]


def test_published_specs_outrank_the_catalog_until_that_quiz_changes(serve, tmp_path):
    source = shutil.copytree(SAMPLE / "tutorials" / SLUG, tmp_path / "source" / "tutorials" / SLUG)
    home = ingested_home(tmp_path / "home", tmp_path / "source")

    def edit(name, old, new):
        (source / name).write_text((source / name).read_text().replace(old, new))
        ingested_home(home, tmp_path / "source")
        eventually(lambda: new in site.anonymous.get(f"/api/tutorials/{SLUG}").text)

    with serve(home) as site:
        [sidecar] = home.rglob(f"{SLUG}.validate-answer.json")
        assert send(site, ANSWERS, json.loads(sidecar.read_text())) == (200, {"ok": True, "count": 1})
        page = site.anonymous.get(f"/api/tutorials/{SLUG}").json()
        publish(site, question("sent", "regex-substring"))
        assert site.anonymous.get(f"/api/tutorials/{SLUG}").json() == page
        edit(f"{SLUG}.md", page["steps"][0]["title"], "A new title")
        assert outcome(answer(learner(site), "sent")) == (200, "pass")
        edit("rules.vr", "Where does Git keep", "Where would Git keep")
        assert outcome(answer(learner(site), "sent")) == (200, "question_missing")


def test_a_storage_failure_is_reported(site):
    with out_of_order(site.ledger, published_specs):
        assert send(site, ANSWERS, {"slug": SLUG, "specs": []}) == (500, {"error": "internal"})
        status, body = send(site, CODE, {"specs": [CODE_SPEC]})
    assert (status, body["error"], set(body)) == (500, "persist_failed", {"error", "message"})
