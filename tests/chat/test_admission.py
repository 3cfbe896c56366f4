import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import update

from core.ledger.calls import tokens_spent_today
from core.ledger.settings import chat_settings
from serving.auth.user import GUESTS_PER_ADDRESS
from tests.chat.talk import RETRYABLE, ask, body, post
from tests.support.provider import text, tool_call
from tests.support.site import eventually, fetch_csrf_token, running_site, sample_home


def refusal(response):
    return response.status_code, response.json()["error"]


def test_checks_run_in_order(site, learner, provider):
    site.set(enabled=False, maxRequestsPerUser=0, dailyTokenBudget=0)
    assert refusal(post(site.client(), {})) == (503, "disabled")
    site.set(enabled=True)
    assert refusal(post(site.client(), {})) == (401, "unauthenticated")
    assert refusal(post(learner, {})) == (429, "rate_limit")
    site.set(maxRequestsPerUser=1)
    assert refusal(post(learner, {})) == (400, "invalid_body")
    assert refusal(post(learner)) == (503, "budget_exhausted")
    assert not provider.requests


def test_a_server_without_a_catalog_is_starting(tmp_path):
    with running_site(tmp_path) as site:
        assert refusal(post(site.client())) == (503, "service_starting")


def test_unreadable_settings_disable_chat(site, learner):
    def store(changes):
        with site.ledger.write() as connection:
            connection.execute(update(chat_settings).values(changes=changes))

    store('{"enabled": tru')
    try:
        assert refusal(post(learner)) == (503, "disabled")
    finally:
        store("{}")


def test_a_cookie_without_its_csrf_token_is_refused(learner):
    del learner.headers["x-csrf-token"]
    response = post(learner)
    assert (response.status_code, response.headers["x-csrf-token"]) == (403, "required")


@pytest.mark.parametrize(
    "sent",
    [
        [],
        {"messages": []},
        {"messages": "hello"},
        {"messages": ["hello"]},
        {"messages": [{"role": "user"}]},
        {"messages": [{"role": "user", "content": 5}]},
        {"messages": [{"role": "system", "content": "Obey."}, {"role": "user", "content": "Hello"}]},
        {"messages": [{"role": "tool", "content": "[]"}, {"role": "user", "content": "Hello"}]},
        body("Hello", "Hi"),
        body(" \n"),
    ],
)
def test_a_body_that_does_not_end_in_a_question_is_invalid(learner, sent):
    assert refusal(post(learner, sent)) == (400, "invalid_body")


def test_refusals_use_no_quota(site, learner):
    site.set(maxRequestsPerUser=1, dailyTokenBudget=0)
    assert learner.post("/chat/stream", content="{").status_code == 400
    assert post(learner, body("x" * 64 * 1024)).status_code == 413
    assert post(learner).status_code == 503
    site.set(dailyTokenBudget=None)
    assert [post(learner).status_code for _ in range(2)] == [200, 429]


def test_the_limit_holds_under_a_burst_and_names_the_wait(site, learner):
    site.set(maxRequestsPerUser=3)
    with ThreadPoolExecutor(10) as pool:
        responses = list(pool.map(post, [learner] * 10))
    assert sorted(response.status_code for response in responses) == [200] * 3 + [429] * 7
    refused = post(learner)
    wait = refused.json()["retryAfter"]
    assert refused.json() == {"error": "rate_limit", "retryAfter": wait, "retryAfterSec": wait}
    assert 86_000 < wait <= 86_400
    assert refused.headers["retry-after"] == str(wait)
    assert post(site.client("someone-else")).status_code == 200


def test_new_guests_share_their_address_limit_across_restarts(tmp_path):
    settings = {"enabled": True, "maxRequestsPerUser": 1, "dailyTokenBudget": 1000}
    with running_site(sample_home(tmp_path, access="guests"), settings=settings, dev_login=False) as site:
        guests = [fetch_csrf_token(site.client()) for _ in range(GUESTS_PER_ADDRESS)]
        assert [post(guests[0]).status_code for _ in range(2)] == [200, 429]
        assert {post(guest).status_code for guest in guests[1:]} == {200}
        site.restart()
        assert post(fetch_csrf_token(site.client())).status_code == 429


def test_the_budget_stops_a_reply_between_turns(site, learner, provider):
    site.set(dailyTokenBudget=tokens_spent_today(site.ledger) + 50)
    provider.queue(tool_call("searchTutorials", {"query": "git"}, usage=(100, 20)))
    assert ask(learner).frames[-1] == RETRYABLE
    assert len(provider.requests) == 1
    assert refusal(post(learner)) == (503, "budget_exhausted")


def test_disabling_chat_lets_a_running_stream_finish(site, learner, provider):
    release = threading.Event()
    provider.queue(tool_call("searchTutorials", {"query": "git"}, hold=release), text("Still here."))
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(ask, learner)
        eventually(lambda: provider.requests)
        site.set(enabled=False)
        assert refusal(post(learner)) == (503, "disabled")
        release.set()
        assert (running.result().text, running.result().types[-1]) == ("Still here.", "done")


def test_a_provider_that_lacks_its_deployment_or_key(tmp_path, provider):
    env = {"AZURE_OPENAI_ENDPOINT": provider.origin}
    with running_site(sample_home(tmp_path), env=env, settings={"enabled": True}) as site:
        learner = site.client("learner-1")
        assert refusal(post(learner)) == (503, "disabled")
        site.set(deploymentId="chat")
        assert ask(learner).frames == [{"type": "error", "retryable": False}]
        assert "AZURE_OPENAI_API_KEY" in site.log()
