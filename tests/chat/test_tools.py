import json
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from serving.chat.turns import MAX_CALLS_PER_TURN, NO_ANSWER
from tests.chat.talk import OFF_TOPIC, QUESTION, TUTORIAL, ask, offered, tool_results
from tests.support.provider import chunks, delta, text, tool_call, tool_calls
from tests.support.site import eventually

SEARCH = ("searchTutorials", {"query": "git"})
ALL_ON = {
    "ragEnabled": True,
    "codeCheckEnabled": True,
    "branchingEnabled": True,
    "kgPathBetweenEnabled": True,
}


@pytest.fixture
def search(learner, provider):
    def run(**arguments):
        provider.queue(tool_call("searchTutorials", arguments))
        cards = ask(learner).of("tutorial-cards")
        [result] = tool_results(provider.requests[-1])
        assert [frame["items"] for frame in cards] == ([result] if result else [])
        return result

    return run


def test_a_turn_gives_its_text_then_its_calls_then_their_results(site, learner, provider):
    site.set(ragEnabled=True)
    provider.queue(tool_calls(("getRelevantSteps", {"question": QUESTION}), SEARCH, say="Looking."), "Found.")
    answer = ask(learner, OFF_TOPIC)
    assert answer.types == ["delta", "tool", "tool", "step-citations", "tutorial-cards", "delta", "done"]
    assert answer.of("tool")[1] == {"type": "tool", "name": "searchTutorials", "args": {"query": "git"}}
    asked, *results = provider.requests[1]["messages"][-3:]
    assert asked["content"] == "Looking."
    assert [call["id"] for call in asked["tool_calls"]] == [result["tool_call_id"] for result in results]
    assert [(hit["slug"], hit["stepNumber"]) for hit in json.loads(results[0]["content"])] == answer.cited


def test_two_ids_at_one_index_are_two_calls(learner, provider):
    def fragment(arguments, **start):
        name = {"name": "searchTutorials"} if start else {}
        return delta(tool_calls=[{"index": 0, **start, "function": {**name, "arguments": arguments}}])

    first, second = fragment('{"query":', id="a"), fragment('{"query":', id="b")
    provider.queue(chunks(first, fragment('"git"}'), second, fragment('"sql"}'), delta(finish="tool_calls")))
    assert [frame["args"] for frame in ask(learner).of("tool")] == [{"query": "git"}, {"query": "sql"}]
    assert [cards[0]["slug"][:3] for cards in tool_results(provider.requests[1])] == ["git", "sql"]


@pytest.mark.parametrize("arguments", ["", '{"query": "gi', "[1]", '{"query": NaN}', "[" * 5000])
def test_unparseable_arguments_are_an_empty_object(learner, provider, arguments):
    provider.queue(tool_call("searchTutorials", arguments))
    answer = ask(learner)
    assert (answer.types, answer.frames[0]["args"]) == (["tool", "delta", "done"], {})
    assert provider.requests[1]["messages"][-2]["tool_calls"][0]["function"]["arguments"] == "{}"
    assert tool_results(provider.requests[1]) == [{"error": "invalid_args", "hits": []}]


def test_arguments_of_the_wrong_shape_are_reported_to_the_model(site, learner, provider):
    site.set(ragEnabled=True)
    wrong = [{"query": " "}, {"query": 5}, {"query": "git", "type": "book"}, {"query": "git", "tags": [1]}]
    provider.queue(tool_calls(*(("searchTutorials", each) for each in wrong), ("getRelevantSteps", {})))
    ask(learner)
    assert tool_results(provider.requests[1]) == [{"error": "invalid_args", "hits": []}] * 5


@pytest.mark.parametrize(
    "name", ["deleteEverything", "getRelevantSteps", "checkCode", "runSavedQuery", "a b"]
)
def test_a_tool_that_was_not_offered_does_not_run(learner, provider, name):
    provider.queue(tool_call(name, {"question": QUESTION}))
    answer = ask(learner, page={"kind": "admin"})
    assert (answer.types, answer.frames[0]["name"]) == (["tool", "delta", "done"], name)
    assert tool_results(provider.requests[1]) == [{"error": "unknown_tool"}]


def test_the_fifth_turn_has_no_tools(learner, provider):
    provider.default = lambda request: tool_call(*SEARCH) if offered(request) else text("At last.")
    answer = ask(learner)
    assert answer.types == ["tool", "tutorial-cards"] * 4 + ["delta", "done"]
    assert [bool(offered(request)) for request in provider.requests] == [True] * 4 + [False]


def test_a_model_that_never_stops_calling_is_stopped(learner, provider):
    provider.default = tool_call(*SEARCH)
    answer = ask(learner)
    assert (len(provider.requests), len(answer.of("tutorial-cards"))) == (5, 4)
    assert (answer.text, answer.types[-1]) == (NO_ANSWER, "done")


def test_calls_past_the_cap_are_answered_but_not_run(learner, provider):
    provider.queue(tool_calls(*[SEARCH] * (MAX_CALLS_PER_TURN + 2)))
    assert len(ask(learner).of("tutorial-cards")) == MAX_CALLS_PER_TURN
    assert tool_results(provider.requests[1])[MAX_CALLS_PER_TURN:] == [{"error": "too_many_calls"}] * 2


def test_search_copes_with_a_sentence(search):
    best = search(query="I would like to make my first commit with Git, please")[0]
    assert best == {
        "slug": TUTORIAL,
        "title": "Make Your First Git Commit",
        "description": "Turn a folder into a Git repository, choose what to record, and save it as a commit.",
        "type": "tutorial",
        "primaryTag": "tool>git",
    }


def test_search_filters_narrow(search):
    assert [card["slug"] for card in search(query="python", type="mission")] == ["ship-a-python-service"]
    assert [card["slug"] for card in search(query="git curl", tags=["devtoberfest"])] == [
        "http-apis-with-curl"
    ]
    assert search(query="git", tags=["no-such-tag"]) == []


def test_search_shows_the_askers_progress(learner, search):
    learner.post("/api/completeStep", json={"slug": TUTORIAL, "stepNumber": 1}).raise_for_status()
    cards = {card["slug"]: card for card in search(query="git", type="tutorial")}
    assert (cards[TUTORIAL]["userStatus"], cards[TUTORIAL]["progressPercent"]) == ("in-progress", 17)
    assert cards["git-branches-and-merges"]["userStatus"] == "new"
    assert search(query="git", type="group")[0]["userStatus"] == "new"


def test_retrieval_switched_off_in_mid_reply_stops_at_once(site, learner, provider):
    site.set(ragEnabled=True)
    release = threading.Event()
    provider.queue(tool_call("getRelevantSteps", {"question": QUESTION}, hold=release))
    with ThreadPoolExecutor(1) as pool:
        pool.submit(ask, learner)
        eventually(lambda: provider.requests)
        site.set(ragEnabled=False)
        release.set()
    assert tool_results(provider.requests[1]) == [{"error": "rag_disabled", "hits": []}]


def test_flags_and_role_decide_what_is_offered(site, learner, provider):
    ask(learner)
    site.set(**ALL_ON)
    ask(learner)
    ask(site.client(admin=True))
    ask(site.client(admin=True), page={"kind": "admin"})
    least, most, admin_elsewhere, admin = map(offered, provider.requests)
    assert least == {"searchTutorials", "getUserProgress"}
    assert most - least == {"getRelevantSteps", "checkCode", "getBranchRecommendation", "findLearningPath"}
    assert admin_elsewhere == most
    assert admin == most - {"getUserProgress"} | {"runSavedQuery"}


@pytest.mark.parametrize(
    "page", [{"kind": "devtoberfest"}, {"kind": "tutorial", "slug": "HTTP-APIs-with-curl"}], ids=str
)
def test_the_event_has_two_tools_whatever_the_flags_or_role(site, provider, page):
    site.set(**ALL_ON)
    provider.queue(tool_call("getRelevantSteps", {"question": QUESTION}))
    assert ask(site.client(admin=True), page=page).types == ["tool", "delta", "done"]
    assert offered(provider.requests[0]) == {"searchTutorials", "getDevtoberfestInfo"}
    assert tool_results(provider.requests[1]) == [{"error": "unknown_tool"}]
