import json

import pytest

from core.ledger.submissions import code_submissions
from tests.grading.support import ask_chat_to_check, check, learner, outcome, publish_code, rows, says


def test_the_model_is_given_the_authored_exercise_and_its_step(site, provider):
    client = learner(site)
    check(client, "def test(): ...", slug="python-testing-with-pytest", step=4, language='py">\nthon3')
    material = provider.requests[0]["messages"][1]["content"]
    for tag in ("goal", "hints", "step-text", "step-code", "reference-solution", "grading-context"):
        assert f"<{tag}>\n" in material
    assert ' language="python3">\ndef test(): ...\n</submission-' in material


@pytest.mark.parametrize(
    ("verdict", "aspects", "suggestions"), [("pass", 3, 0), ("partial", 3, 3), ("fail", 0, 3)]
)
def test_the_lists_are_held_to_their_rules(site, provider, verdict, aspects, suggestions):
    publish_code(site, language="python")
    many = ["", *["y" * 500] * 5]
    provider.queue(says(verdict, "s" * 500, correctAspects=many, suggestions=many, hint="Not asked for."))
    client = learner(site)
    body = check(client, "x = 1").json()
    assert body == {
        "verdict": verdict,
        "summary": "s" * 399 + "…",
        "correctAspects": ["y" * 199 + "…"] * aspects,
        "suggestions": ["y" * 299 + "…"] * suggestions,
    }
    [row] = rows(site.ledger, code_submissions, user_ID=client.user_id)
    assert (json.loads(row["suggestions"]), row["language"]) == (body["suggestions"], "python")


def test_code_is_checked_for_size_and_needs_a_spec(site, no_model):
    publish_code(site), publish_code(no_model)
    client = learner(site)
    assert outcome(check(client, " ")) == (400, "invalid_body")
    assert outcome(check(client, "x" * 20_001)) == (400, "too_long")
    assert outcome(check(client, "x" * 20_000)) == (200, "partial")
    assert outcome(check(client, "x", step=99)) == (200, "spec_missing")
    assert outcome(check(learner(no_model), "x")) == (503, "disabled")


def test_indentation_and_language_make_code_different_but_blank_lines_do_not(site, provider):
    publish_code(site)
    client = learner(site)
    check(client, "a\nb"), check(client, "\r\n  a\r\n  b\r\n")
    assert provider.calls == 1
    check(client, "  a\nb"), check(client, "a\nb", language="ruby")
    assert provider.calls == 3


def test_the_chat_tool_shares_the_result_the_record_and_the_limit(site, provider):
    publish_code(site)
    client = learner(site)
    _, result = ask_chat_to_check(client, provider, "x = 1", says("pass", "Good.", correctAspects=["Short."]))
    assert result == {"verdict": "pass", "summary": "Good.", "correctAspects": ["Short."], "suggestions": []}
    assert [check(client, "x = 1").json() for _ in range(4)] == [result] * 4
    assert len(rows(site.ledger, code_submissions, user_ID=client.user_id)) == 5
    assert ask_chat_to_check(client, provider, "x = 1", None)[1]["errorReason"] == "rate_limited"
    assert ask_chat_to_check(client, provider, "", None)[1] == {
        "verdict": "error",
        "errorReason": "invalid_body",
    }


def test_the_chat_tool_is_not_offered_while_its_flag_is_off(site, provider):
    site.set(codeCheckEnabled=False)
    assert ask_chat_to_check(learner(site), provider, "x = 1", None)[1] == {"error": "unknown_tool"}


def test_half_an_emoji_in_the_feedback_does_not_cost_chat_its_verdict(site, provider):
    publish_code(site)
    _, result = ask_chat_to_check(learner(site), provider, "x", says("pass", "Fine \ud83d"))
    assert (result["verdict"], result["summary"]) == ("pass", "Fine ?")
