import threading
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from functools import partial

import pytest
from sqlalchemy import update

from core.grading.feedback import Feedback
from core.ledger.calls import model_calls
from core.ledger.columns import now
from core.ledger.limits import admissions
from core.ledger.submissions import answer_submissions, code_submissions
from core.ledger.verdicts import LEASE, Claim, Slot, end_lease, read_slot, stored_verdicts, take_lease
from tests.grading.support import (
    SLUG,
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
from tests.support.provider import http_error, tool_call
from tests.support.site import eventually


@pytest.fixture
def background():
    with ThreadPoolExecutor(30) as pool:
        yield pool


@pytest.fixture
def release(background):
    event = threading.Event()
    yield event
    event.set()


def arrive(site, background, calls):
    """Start the calls, and return once each has been admitted."""
    expected = len(rows(site.ledger, admissions)) + 2 * len(calls)
    pending = [background.submit(call) for call in calls]
    eventually(lambda: len(rows(site.ledger, admissions)) >= expected)
    return pending


def test_equal_answers_that_arrive_together_share_one_call(each_site, provider, background, release):
    spec = question()
    publish(each_site, spec)
    provider.default = says(options={"hold": release})
    pending = arrive(
        each_site, background, [partial(answer, learner(each_site), "a guess") for _ in range(20)]
    )
    release.set()
    assert {outcome(each.result()) for each in pending} == {(200, "partial")}
    recorded = rows(each_site.ledger, answer_submissions, questionText=spec["questionText"])
    assert (provider.calls, sorted(row["promptTokens"] for row in recorded)) == (1, [0] * 19 + [100])


def test_a_failed_call_is_its_own_requests_alone(each_site, provider, background, release):
    publish(each_site, question())
    provider.queue(http_error(400, hold=release))
    pending = arrive(
        each_site, background, [partial(answer, learner(each_site), "a guess") for _ in range(10)]
    )
    release.set()
    assert sorted(outcome(each.result())[1] for each in pending) == ["partial"] * 9 + ["upstream"]
    assert provider.calls == 2


def test_in_an_outage_nobody_queues_behind_more_than_two_failures(site, provider, background, release):
    publish(site, question())
    last = threading.Event()
    provider.queue(http_error(400, hold=release), http_error(400, wait=0.5))
    provider.default = http_error(400, hold=last)
    pending = arrive(site, background, [partial(answer, learner(site), "a guess") for _ in range(8)])
    release.set()
    try:
        eventually(lambda: provider.calls == 8, seconds=20)
    finally:
        last.set()
    assert {outcome(each.result()) for each in pending} == {(200, "upstream")}


def test_a_slow_call_keeps_its_lease_and_a_killed_one_loses_it(site, serve, provider, background, release):
    publish(site, question())
    provider.queue(says("fail", options={"hold": release}))
    with serve(site.home, provider.env) as other_machine:
        arrive(site, background, [partial(answer, learner(other_machine), "a guess")])
        eventually(lambda: provider.calls == 1)
        pending = arrive(site, background, [partial(answer, learner(site), "a guess") for _ in range(4)])
        time.sleep(LEASE.total_seconds() + 1)
        assert provider.calls == 1
        other_machine.kill()
    assert {outcome(each.result()) for each in pending} == {(200, "partial")}
    assert provider.calls == 2


def test_a_learner_who_leaves_the_chat_cancels_no_call_and_loses_no_spend(
    site, provider, background, release
):
    publish_code(site)
    arguments = {"tutorialSlug": SLUG, "stepNumber": 1, "submittedCode": "x"}
    provider.queue(tool_call("checkCode", arguments), says("pass", options={"hold": release}))
    leaver = learner(site)
    with leaver.stream("POST", "/chat/stream", json={"messages": [{"role": "user", "content": "Check x"}]}):
        eventually(lambda: provider.calls == 2)
        [waiting] = arrive(site, background, [partial(check, learner(site), "x")])
    time.sleep(0.3)  # For the server to notice.
    release.set()
    assert (outcome(waiting.result()), provider.calls) == ((200, "pass"), 2)
    [row] = eventually(lambda: rows(site.ledger, code_submissions, user_ID=leaver.user_id))
    [call] = rows(site.ledger, model_calls, request_id=row["ID"])
    assert (row["promptTokens"], call["prompt_tokens"], call["outcome"]) == (100, 100, "ok")


def claim(holder):
    return Claim("key", "answer", "user", holder)


def test_one_of_many_bidders_gets_the_lease(ledger):
    slots = together(*(partial(take_lease, ledger, claim(f"request-{number}")) for number in range(8)))
    assert len({slot.holder for slot in slots}) == 1


def test_a_holder_that_outlived_its_lease_cannot_disturb_the_next(ledger):
    take_lease(ledger, claim("late"))
    with ledger.write() as connection:
        connection.execute(update(stored_verdicts).values(leased_until=now() - timedelta(seconds=1)))
    assert take_lease(ledger, claim("next")) == Slot("next", None)
    end_lease(ledger, claim("late"), None)
    assert read_slot(ledger, "key") == Slot("next", None)
    end_lease(ledger, claim("next"), Feedback("pass", "Good."))
    end_lease(ledger, claim("late"), Feedback("fail", "Bad."))
    assert read_slot(ledger, "key") == Slot("next", Feedback("pass", "Good."))
