import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import MetaData, func, select

from core.ledger import erasure
from core.ledger.calls import model_calls
from core.ledger.erasure import erasures
from core.ledger.facts import grading_facts
from tests.grading.support import (
    SLUG,
    answer,
    check,
    learner,
    outcome,
    post,
    publish,
    publish_code,
    question,
    rows,
    says,
)
from tests.support.provider import http_error
from tests.support.site import eventually

PYTEST = "python-testing-with-pytest"


def listed(site, **filters):
    return site.admin.get("/admin/submissions", params=filters).raise_for_status().json()["submissions"]


def override(site, client, verdict, **fields):
    latest = listed(site, user=client.user_id)[0]
    return post(site.admin, f"/admin/submissions/{latest['ID']}/override", {"verdict": verdict} | fields)


def completes(client, step, slug=SLUG):
    status = post(client, "/api/completeStep", {"slug": slug, "stepNumber": step}).status_code
    assert status in (200, 409)
    return status == 200


def erase(site, client):
    return post(site.admin, "/admin/anonymizeUser", {"sapId": client.user_id})


def tables_in(ledger):
    found = MetaData()
    found.reflect(ledger.engine)
    return found.tables


def everything(ledger):
    return {name: repr(rows(ledger, table)) for name, table in tables_in(ledger).items()}


@pytest.mark.parametrize(
    ("method", "path"),
    [
        ("GET", "submissions"),
        ("GET", "overrideRates"),
        ("POST", "submissions/x/override"),
        ("POST", "anonymizeUser"),
    ],
)
def test_review_is_for_admins(site, method, path):
    assert site.anonymous.request(method, f"/admin/{path}").status_code == 401
    assert learner(site).request(method, f"/admin/{path}").status_code == 403


def test_a_flagged_verdict_is_overridden_for_everyone_with_that_answer(each_site, provider):
    site, place = each_site, {"step": 3, "id": "validate-3"}
    spec = question(**place)
    publish(site, spec)
    first, second, other = learner(site), learner(site), learner(site)
    flag = {"tutorialSlug": SLUG, "stepNumber": 3, "questionId": "validate-3"}
    assert post(first, "/api/flagVerdict", flag).status_code == 404
    (
        answer(first, "the index", **place),
        answer(second, "the index", **place),
        answer(other, "a file", **place),
    )
    assert post(first, "/api/flagVerdict", flag).json() == {"ok": True}
    queue = {"flagged": True, "overridden": False, "questionId": "validate-3"}
    assert [row["user_ID"] for row in listed(site, **queue)] == [first.user_id]
    assert not completes(first, 3)

    assert override(site, first, "pass", summary="Accepted.").json() == {"ok": True, "applied": 2}

    assert listed(site, **queue) == []
    assert [completes(client, 3) for client in (first, second, other)] == [True, True, False]
    status = first.get("/api/gradingStatus", params={"slug": SLUG}).json()
    assert status == {"passed": [{"stepNumber": 3, "questionId": "validate-3"}]}
    assert answer(other, " the index ", **place).json() == {"verdict": "pass", "summary": "Accepted."}
    assert provider.calls == 2
    publish(site, spec | {"correctAnswer": "something new"})
    assert outcome(answer(other, "the index", **place)) == (200, "partial")


def test_an_override_outranks_a_rule_and_serves_code_too(site):
    publish(site, question("a+", "regex"))
    publish_code(site)
    client = learner(site)
    answer(client, "aaa")
    override(site, client, "fail", summary="No.", hint="Not so.")
    assert answer(client, "aaa").json() == {"verdict": "fail", "summary": "No.", "hint": "Not so."}
    assert client.get("/api/gradingStatus", params={"slug": SLUG}).json() == {"passed": []}
    check(client, "x")
    override(site, client, "fail", summary="No.", hint="Rename it.")
    expected = {"verdict": "fail", "summary": "No.", "correctAspects": [], "suggestions": ["Rename it."]}
    assert check(client, "x").json() == expected


def test_an_override_for_one_learners_id_serves_no_other(site):
    publish(site, question("fix/[id]", "regex-with-id-exact-match"))
    client = learner(site)
    answer(client, f"fix-{client.user_id}")
    override(site, client, "pass")
    assert outcome(answer(client, f"fix-{client.user_id}")) == (200, "pass")
    assert outcome(answer(learner(site), f"fix-{client.user_id}")) == (200, "fail")


def test_a_bad_override_is_refused_with_the_reason(each_site):
    site = each_site
    publish(site, question())
    client = learner(site)
    answer(client, "x")
    assert override(site, client, "great").json()["error"]["code"] == "invalid_body"
    assert override(site, client, "fail", hint="x" * 251).json()["error"]["code"] == "too_long"
    assert (
        override(site, client, "fail", hint="The staging area!").json()["error"]["code"]
        == "reveals_reference"
    )
    answer(client, "x", id="unknown")
    assert override(site, client, "pass").status_code == 409
    assert post(site.admin, "/admin/submissions/a%00b/override", {"verdict": "pass"}).status_code == 404


def test_the_rate_counts_changed_verdicts_and_not_confirmed_ones(each_site):
    publish(each_site, question(id="rated"))
    client = learner(each_site)
    for number, decision in enumerate(["pass", "partial", None, None]):
        answer(client, f"guess {number}", id="rated")
        if decision:
            override(each_site, client, decision)
    rates = each_site.admin.get("/admin/overrideRates").json()["questions"]
    place = {"feature": "validate-answer", "tutorialSlug": SLUG, "stepNumber": 1, "questionId": "rated"}
    assert place | {"submissions": 4, "overrides": 1, "rate": 0.25} in rates


def test_the_list_is_filtered_and_paged_over_both_graders(each_site):
    site = each_site
    publish(site, question())
    publish_code(site)
    client = learner(site)
    (
        answer(client, "one"),
        check(client, "two"),
        answer(client, "the staging area"),
        check(client, "four", step=99),
    )
    texts, cursor = [], ""
    while cursor is not None:
        page = site.admin.get(
            "/admin/submissions", params={"user": client.user_id, "limit": 3, "before": cursor}
        ).json()
        texts += [row.get("submittedAnswer") or row["submittedCode"] for row in page["submissions"]]
        cursor = page["next"]
    assert texts == ["four", "the staging area", "two", "one"]
    filters = [
        {"feature": "code-check"},
        {"verdict": "pass"},
        {"stepNumber": 1},
        {"tutorialSlug": "a\0"},
        {"questionId": "q1"},
    ]
    assert [len(listed(site, user=client.user_id, **each)) for each in filters] == [2, 1, 3, 0, 2]
    assert site.admin.get("/admin/submissions", params={"stepNumber": 10**20}).status_code == 400


def test_a_step_waits_for_its_code_check(site, provider):
    client = learner(site)
    check(client, "nearly", slug=PYTEST, step=4)
    assert not completes(client, 4, PYTEST)
    provider.queue(says("pass"))
    check(client, "right", slug=PYTEST, step=4), check(client, "worse", slug=PYTEST, step=4)
    assert completes(client, 4, PYTEST)


@pytest.mark.parametrize(
    "settings", [{"validateAnswerEnabled": False, "codeCheckEnabled": False}, {"dailyTokenBudget": 0}]
)
def test_while_grading_is_off_only_rules_hold_a_step(site, settings):
    site.set(**settings)
    publish(site, question("a", "regex-substring", step=3, id="validate-3"))
    client = learner(site)
    assert [completes(client, step, PYTEST) for step in (1, 2, 4)] == [True] * 3
    assert not completes(client, 3)


def test_without_a_model_a_pattern_still_holds_its_step(no_model):
    client = learner(no_model)
    assert [completes(client, step, PYTEST) for step in (1, 2, 4)] == [False, True, True]


@pytest.mark.parametrize("grading", ["rule", None])
def test_a_pattern_that_cannot_be_used_holds_nobody(no_model, grading):
    place = {"step": 3, "id": "validate-3"}
    publish(no_model, question("(", "regex", grading=grading, **place))
    client = learner(no_model)
    assert outcome(answer(client, "x", **place)) == (503, "disabled")
    assert completes(client, 3)


def test_a_failing_model_releases_the_step_until_it_gives_a_verdict(site, provider):
    place = {"slug": PYTEST, "step": 2, "id": "validate-2"}
    unlucky, judged = learner(site), learner(site)
    provider.queue(http_error(400), http_error(400))
    answer(unlucky, "a", **place), answer(judged, "b", **place), answer(judged, "b", **place)
    assert [completes(client, 2, PYTEST) for client in (unlucky, judged, learner(site))] == [
        True,
        False,
        False,
    ]


def spend(ledger):
    with ledger.read() as connection:
        totals = (
            select(func.count(), func.sum(table.c.prompt_tokens)) for table in (model_calls, grading_facts)
        )
        return [connection.execute(total).one() for total in totals]


def test_erasing_a_user_removes_all_of_theirs_and_keeps_the_spend(each_site, provider):
    site, private = each_site, "my-own-words"
    publish(site, question())
    publish_code(site)
    client, bystander = site.client("learner-to-erase"), learner(site)
    client.user_id = "learner-to-erase"
    provider.default = says(summary=f"You wrote {private}.")
    answer(client, private), check(client, private), completes(client, 2)
    override(site, client, "pass", summary=f"{private} will do.")
    post(client, "/api/setLearningPreferences", {"role": "student"}).raise_for_status()
    provider.default = says()
    answer(bystander, "something else")
    [fact] = rows(site.ledger, grading_facts, submission_id=listed(site, user=client.user_id)[0]["ID"])
    before = spend(site.ledger)

    assert erase(site, client).json() == {"ok": True}

    tables = everything(site.ledger)
    assert [name for name, content in tables.items() if private in content or client.user_id in content] == []
    # Limits must outlast an erasure, and expire by themselves; the warehouse needs to know whom to forget.
    assert {name for name, content in tables.items() if fact["user_hash"] in content} == {
        "admissions",
        "erasures",
    }
    assert (spend(site.ledger), len(listed(site, user=bystander.user_id))) == (before, 1)
    assert not any(private.encode() in file.read_bytes() for file in site.home.glob("ledger/*"))
    assert erase(site, client).json()["error"]["code"] == "user_not_found"
    assert outcome(check(bystander, private)) == (200, "pass")


@pytest.mark.parametrize("body", [{}, {"sapId": 7}, {"sapId": " "}, []])
def test_an_erasure_without_an_id_is_refused_with_the_reason(site, body):
    response = post(site.admin, "/admin/anonymizeUser", body)
    assert (response.status_code, response.json()["error"]["code"]) == (400, "invalid_body")


def test_an_erasure_covers_a_submission_that_the_model_is_still_judging(site, provider):
    publish(site, question())
    client, release = learner(site), threading.Event()
    provider.queue(says(summary="About late-words.", options={"hold": release}))
    with ThreadPoolExecutor() as background:
        pending = background.submit(answer, client, "late-words")
        eventually(lambda: provider.calls)
        erased = erase(site, client)
        release.set()
    assert (erased.status_code, outcome(pending.result())) == (200, (200, "partial"))
    assert "late-words" not in repr(everything(site.ledger))
    assert rows(site.ledger, model_calls, user_hash=rows(site.ledger, erasures)[-1]["user_hash"]) == []


def test_every_table_that_names_users_is_known_to_erasure(site):
    erased_by_hash = {table.name for table in (*erasure.DELETED_FROM, *erasure.ANONYMISED_IN)}
    with_users = {name for name, table in tables_in(site.ledger).items() if "user_hash" in table.c}
    assert with_users - erased_by_hash == {"chat_questions", "erasures"}
