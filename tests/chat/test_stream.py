import threading

import pytest

from serving.chat.turns import DEFAULT_MAX_TOKENS, NO_ANSWER
from tests.chat.talk import RETRYABLE, TUTORIAL, ask, body, chat_calls, post
from tests.support.provider import API_KEY, chunks, delta, filtered_prompt, http_error, stall, text, tool_call
from tests.support.site import eventually

FILTERED = {"type": "error", "retryable": False, "reason": "content_filter"}


def test_a_reply_is_deltas_and_then_done(learner, provider):
    provider.queue(text("Hello"))
    response = post(learner)
    assert response.content == b'data: {"type":"delta","content":"Hello"}\n\ndata: {"type":"done"}\n\n'
    assert response.headers["content-type"] == "text/event-stream"
    assert response.headers["cache-control"] == "no-cache, no-transform"
    assert response.headers["connection"] == "keep-alive"
    assert response.headers["x-accel-buffering"] == "no"
    assert "content-encoding" not in response.headers


def test_headers_and_text_are_sent_as_soon_as_they_exist(learner, provider):
    release = threading.Event()
    provider.queue(text("First", hold=release, then="stall"))
    with learner.stream("POST", "/chat/stream", json=body()) as response:
        release.set()
        lines = response.iter_lines()
        assert "First" in next(lines)
        assert not provider.closed_early


def test_any_text_stays_on_one_line_of_its_frame(learner, provider):
    said = "Grüße 🙂\r\n\ndata: {}\u2028\x85\0 end"
    provider.queue(text(said))
    assert ask(learner).text == said


def test_half_an_emoji_from_the_browser_does_no_harm(site, learner, provider):
    site.set(ragEnabled=True)
    page = {"kind": "tutorial", "title": "Cut \ud83d"}
    assert ask(learner, "Pizza \ud83d\0", page=page).types[-1] == "done"
    assert provider.requests[0]["messages"][-1]["content"] == "Pizza ?\0"


def test_settings_reach_the_provider(site, learner, provider):
    ask(learner)
    site.set(modelName="other-model", temperature=0, maxTokens=77)
    ask(learner)
    unset, chosen = provider.requests
    assert (unset.get("temperature"), unset["max_tokens"]) == (None, DEFAULT_MAX_TOKENS)
    assert (chosen["model"], chosen["temperature"], chosen["max_tokens"]) == ("other-model", 0, 77)


def test_each_turn_is_metered(site, learner, provider):
    provider.queue(
        tool_call("searchTutorials", {"query": "git"}, usage=(70, 7)), text("Hi", usage=(90, 9, 64))
    )
    ask(learner, page={"kind": "tutorial", "slug": TUTORIAL})
    first, second = chat_calls(site, learner)
    assert (first.prompt_tokens, first.completion_tokens, first.outcome) == (70, 7, "ok")
    assert (second.prompt_tokens, second.cached_tokens, second.tutorial_slug) == (90, 64, TUTORIAL)
    assert first.request_id == second.request_id


def test_empty_choices_and_missing_usage_are_borne(site, learner, provider):
    empty = delta() | {"choices": []}
    provider.queue(chunks(empty, delta(content="Hi"), empty, delta(finish="stop")))
    answer = ask(learner)
    assert (answer.text, answer.types) == ("Hi", ["delta", "done"])
    [call] = chat_calls(site, learner)
    assert call.estimated
    assert call.prompt_tokens > 100


def test_an_invented_citation_is_removed_across_fragments(learner, provider):
    parts = (
        "Stage it [git-first",
        "-commit #3]",
        " or [git-first-commit #",
        "99][no-",
        "such #1]",
        ". [Left",
    )
    provider.queue(text(*parts, delay=0.01))
    assert ask(learner).text == "Stage it [git-first-commit #3] or . [Left"


@pytest.mark.parametrize("script", [filtered_prompt(), text("Some words", finish="content_filter")])
def test_a_content_filter_is_not_worth_a_retry(learner, provider, script):
    provider.queue(script)
    answer = ask(learner)
    assert answer.frames[-1] == FILTERED
    assert "done" not in answer.types


@pytest.mark.parametrize(
    ("script", "said"),
    [
        (http_error(429), ""),
        (http_error(500), ""),
        (text("Half an", then="break"), "Half an"),
        (text("Half an", then="stall"), "Half an"),
        (chunks(delta(content="Half an"), {"error": {"message": "Overloaded."}}), "Half an"),
        (chunks("not JSON"), ""),
        (text("", finish="length"), ""),
    ],
    ids=["429", "500", "break", "stall", "error in the stream", "garbage", "all spent on reasoning"],
)
def test_other_failures_end_in_a_retryable_error(site, learner, provider, script, said):
    provider.queue(script)
    answer = ask(learner)
    assert (answer.text, answer.frames[-1]) == (said, RETRYABLE)
    assert "done" not in answer.types
    assert len(chat_calls(site, learner)) == len(provider.requests) == 1
    assert ask(learner).types == ["delta", "done"]


def test_a_reply_cut_at_the_token_limit_is_kept(learner, provider):
    provider.queue(text("Half an", finish="length"))
    assert ask(learner).types == ["delta", "done"]


def test_a_silent_model_does_not_leave_an_empty_bubble(learner, provider):
    provider.queue(text(""))
    assert ask(learner).text == NO_ANSWER


def test_the_providers_words_go_to_the_log_without_the_key(site, learner, provider):
    provider.queue(http_error(401, body=f"Key {API_KEY} has expired.\nINFO forged line"))
    assert ask(learner, "A private question").frames == [RETRYABLE]
    [line] = [line for line in site.log().splitlines() if "has expired" in line]
    assert "status 401" in line
    assert "forged line" in line
    assert API_KEY not in site.log()
    assert "A private question" not in site.log()


@pytest.mark.parametrize("script", [text("word " * 5000, delay=0.02), stall()], ids=["talking", "silent"])
def test_a_client_that_leaves_stops_the_call_and_its_spend_is_recorded(site, learner, provider, script):
    provider.queue(script)
    with learner.stream("POST", "/chat/stream", json=body()) as response:
        eventually(lambda: provider.requests)
        if script.fragments:
            next(response.iter_lines())
    eventually(lambda: provider.closed_early)
    [call] = eventually(lambda: chat_calls(site, learner))
    assert (call.outcome, call.estimated) == ("cancelled", True)
    assert call.prompt_tokens > 100
    assert (call.completion_tokens > 0) == bool(script.fragments)
