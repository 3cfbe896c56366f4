import pytest

from core.home import Home
from core.ledger.settings import update_settings
from tests.chat.talk import OFF_TOPIC, QUESTION, STAGING_STEP, TUTORIAL, ask, system_prompt, tool_results
from tests.support.provider import http_error, tool_call
from tests.support.real_model import real_model
from tests.support.site import SAMPLE, ingested_home, running_site, sample_home

GROUNDED = {"enabled": True, "ragEnabled": True}


@pytest.fixture
def site(site):
    site.set(ragEnabled=True)
    return site


def test_a_grounded_question_takes_one_model_call(learner, provider):
    answer = ask(learner)
    assert answer.types == ["step-citations", "delta", "done"]
    assert (TUTORIAL, STAGING_STEP) in answer.cited[:2]
    [request] = provider.requests
    assert "git add" in system_prompt(request)
    assert request["messages"][1:] == [{"role": "user", "content": QUESTION}]
    for hit in answer.frames[0]["items"]:
        assert hit.keys() == {"slug", "tutorialSlug", "tutorialTitle", "stepNumber", "excerpt", "score"}
        assert 0 < len(hit["excerpt"]) <= 600


def test_empty_retrieval_is_told_to_the_model_alone(learner, provider):
    assert ask(learner, OFF_TOPIC).types == ["delta", "done"]
    assert "found no step" in system_prompt(provider.requests[0])


def test_the_settings_bound_what_is_retrieved(site, learner):
    site.set(embeddingTopK=2)
    assert len(ask(learner).cited) == 2
    site.set(embeddingMinScore=0.99)
    assert not ask(learner).of("step-citations")


def test_the_open_tutorial_is_favoured(learner):
    def places(page):
        cited = ask(learner, "How do I commit a change?", page=page).cited
        return sum(1 / rank for rank, (slug, _) in enumerate(cited, 1) if slug == "git-branches-and-merges")

    assert places({"kind": "tutorial", "slug": "git-branches-and-merges"}) > places(None)


@pytest.mark.parametrize(
    "follow_ups",
    [
        ["Why?"],
        ["And on Windows?"],
        ["Which folder?"],
        ["Thanks!", "Welcome.", "Why?"],
        ["Why?", "Because.", "Can I undo that?"],
    ],
)
def test_a_follow_up_is_searched_with_its_topic(learner, follow_ups):
    assert (TUTORIAL, STAGING_STEP) in ask(learner, QUESTION, "Use git add.", *follow_ups).cited


def test_a_new_subject_is_searched_alone(learner):
    assert not ask(learner, QUESTION, "Use git add.", OFF_TOPIC).of("step-citations")


@pytest.mark.parametrize("said", ["Hi there", "Thanks, that worked!"])
def test_small_talk_is_not_searched(learner, provider, said):
    assert ask(learner, QUESTION, "Use git add.", said).types == ["delta", "done"]
    assert "# Retrieved steps" not in system_prompt(provider.requests[0])


def test_this_step_means_the_open_one(learner):
    page = {"kind": "tutorial", "slug": TUTORIAL, "currentStep": 5}
    assert ask(learner, QUESTION, "Use git add.", "Explain this step", page=page).cited[0] == (TUTORIAL, 5)


def test_chat_goes_on_while_the_embedding_provider_is_down(tmp_path, provider):
    update_settings(Home(tmp_path).ledger, GROUNDED | {"embeddingModel": "text-embedding-3-small"})
    with running_site(ingested_home(tmp_path, SAMPLE, env=provider.env), env=provider.env) as site:
        provider.embedding_default = http_error(400, "The embedding model was retired.")
        provider.queue(tool_call("getRelevantSteps", {"question": QUESTION}))
        assert ask(site.client("learner-1")).types == ["tool", "delta", "done"]
        assert tool_results(provider.requests[1]) == [{"error": "rag_failed", "hits": []}]
        assert "was retired" in site.log()
        assert site.client(admin=True).get("/admin/unanswered").json()["total"] == 0


def test_without_a_model_the_reply_is_search_results(tmp_path):
    with running_site(sample_home(tmp_path), settings=GROUNDED) as site:
        learner = site.client("learner-1")
        steps, nothing = ask(learner), ask(learner, OFF_TOPIC)
        event = ask(learner, "git or curl", page={"kind": "devtoberfest"})
        site.set(ragEnabled=False)
        cards = ask(learner, "my first git commit")
    assert steps.types == ["step-citations", "delta", "done"]
    assert all(f"[{slug} #{number}]" in steps.text for slug, number in steps.cited)
    assert nothing.types == ["delta", "done"]
    assert [card["slug"] for card in event.frames[0]["items"]] == ["http-apis-with-curl"]
    assert cards.types == ["tutorial-cards", "delta", "done"]
    assert "Make Your First Git Commit" in cards.text
    assert all("search results" in answer.text for answer in (steps, nothing, cards))


def test_a_real_model_answers(tmp_path):
    settings = GROUNDED | {"embeddingTopK": 1, "maxTokens": 48, "temperature": 0}
    with real_model() as env, running_site(sample_home(tmp_path), env=env, settings=settings) as site:
        answer = ask(site.client("learner-1"))
        assert (answer.types[0], answer.types[-1]) == ("step-citations", "done"), site.log()
        assert "git" in answer.text.lower()
