from collections import Counter
from functools import partial

from core.ledger.submissions import answer_submissions
from tests.grading.support import (
    answer,
    check,
    learner,
    outcome,
    publish,
    publish_code,
    question,
    rows,
    says,
    together,
)
from tests.support.provider import http_error
from tests.support.site import fetch_csrf_token, sample_home


def test_of_forty_simultaneous_requests_five_are_admitted_and_a_restart_resets_nothing(each_site, provider):
    publish(each_site, question())
    client = learner(each_site)
    responses = together(*(partial(answer, client, f"guess {number}") for number in range(40)))
    assert Counter(map(outcome, responses)) == {(200, "partial"): 5, (429, "rate_limited"): 35}
    assert provider.calls == len(rows(each_site.ledger, answer_submissions, user_ID=client.user_id)) == 5
    each_site.restart()
    refused = answer(client, "another")
    assert refused.json() == {"error": "rate_limited", "retryAfter": int(refused.headers["Retry-After"])}
    assert 1 <= refused.json()["retryAfter"] <= 300


def test_each_question_of_a_step_has_five_and_a_learner_thirty_for_each_grader(site):
    ids = [f"q{number}" for number in range(7)]
    publish(site, *(question("a", "regex-substring", id=id) for id in ids))
    publish_code(site)
    client = learner(site)
    for id in ids[:6]:
        assert [answer(client, "b", id=id).status_code for _ in range(6)] == [200] * 5 + [429]
    assert answer(client, "b", id=ids[6]).json()["retryAfter"] > 300
    assert outcome(check(client, "x")) == (200, "partial")
    assert outcome(answer(learner(site), "b", id=ids[0])) == (200, "fail")


def test_quota_comes_back_only_without_a_verdict_and_without_tokens(site, provider):
    publish(site, question())
    client = learner(site)
    provider.default = http_error(400)
    assert {outcome(answer(client, "x")) for _ in range(6)} == {(200, "upstream")}
    site.set(validateAnswerEnabled=False)
    assert {outcome(answer(client, "x")) for _ in range(6)} == {(503, "disabled")}
    site.set(validateAnswerEnabled=True)
    provider.default = says("nonsense")
    assert [outcome(answer(client, "x"))[1] for _ in range(6)] == ["schema"] * 5 + ["rate_limited"]
    site.set(validateAnswerEnabled=False)
    assert answer(client, "x").status_code == 429


def test_guests_who_drop_their_cookie_are_limited_by_address(serve, tmp_path):
    with serve(sample_home(tmp_path, access="guests")) as site:
        site.set(dailyTokenBudget=1000)
        publish(site, question("a", "regex-substring"))
        statuses = [answer(fetch_csrf_token(site.client()), "b").status_code for _ in range(16)]
    assert statuses == [200] * 15 + [429]


def test_a_pattern_built_to_backtrack_is_given_up_on_and_holds_up_nobody(no_model):
    publish(no_model, question("(a|aa)+$", "regex"), question(r"\d+ passed", "regex", step=2))
    slow = [partial(answer, learner(no_model), "a" * 4999 + "!") for _ in range(60)]
    honest = [partial(answer, learner(no_model), "1 passed", step=2) for _ in range(5)]
    responses = together(*slow, *honest)
    assert [outcome(response) for response in responses] == [(200, "fail")] * 60 + [(200, "pass")] * 5
    # Left to run, one such match would take longer than anyone can wait; sixty in turn, twelve seconds.
    assert max(response.elapsed.total_seconds() for response in responses) < 10
