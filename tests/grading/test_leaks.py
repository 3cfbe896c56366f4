import asyncio
import json
import string

import pytest
from hypothesis import given
from hypothesis import strategies as st

from core.grading.leaks import REDACTED, Secrets
from core.ledger.submissions import answer_submissions
from core.ledger.verdicts import stored_verdicts
from tests.grading.support import (
    MARKER,
    SLUG,
    answer,
    ask_chat_to_check,
    check,
    learner,
    publish,
    publish_code,
    question,
    rows,
    says,
)
from tests.support.provider import http_error, text, tool_call

LONG = "The commit records the staging area, which never saw the later edit."
WORDS = st.lists(st.text(string.ascii_lowercase + "éßжω", min_size=1, max_size=9), min_size=1, max_size=12)
GAPS = st.sampled_from(
    ["", " ", "\n", "-", "_", ". ", "*", "\u200b", "\u00ad", "\u3164", "\ufe0f", "\u0301", "\0"]
)


def redacted(reference, *feedback, public="What is it?", pattern=None):
    return asyncio.run(Secrets((reference,), public, pattern).redact(feedback))


def widened(letter):
    return chr(ord(letter) + 0xFEE0) if letter.isascii() else letter


@given(WORDS, st.data())
def test_no_case_spacing_or_invisible_character_gets_a_reference_past(words, data):
    forms = st.sampled_from([str, str.upper, widened])
    disguised = "".join(data.draw(forms)(letter) + data.draw(GAPS) for letter in "".join(words))
    assert redacted(" ".join(words), f"Try: {disguised} next.", public="") == (REDACTED,)


@given(WORDS, st.data())
def test_a_reference_split_between_two_fields_is_caught_either_way_round(words, data):
    reference = " ".join(words)
    cut = data.draw(st.integers(0, len(reference)))
    halves = data.draw(st.permutations([f"1 {reference[:cut]}", f"{reference[cut:]} 2"]))
    assert REDACTED in redacted(reference, *halves, public="")


@given(WORDS, st.text(string.digits + " .,"))
def test_feedback_that_shares_nothing_is_untouched(words, feedback):
    assert redacted(" ".join(words), feedback) == (feedback,)


@given(st.text(), st.lists(st.text(), max_size=3))
def test_each_string_comes_back_whole_or_not_at_all(reference, feedback):
    result = redacted(reference, *feedback, pattern=reference)
    assert all(after in (before, REDACTED) for before, after in zip(feedback, result, strict=True))


@pytest.mark.parametrize(
    ("reference", "feedback", "leaks"),
    [
        ("cds watch", "Run `CDS   Watch`.", True),
        ("cds watch", "Run\u200bcdswatch", True),
        ("cds watch", "The cds watcher is something else.", False),
        ("cds watch", "Watch what cds prints.", False),
        ("add", "Mind the address.", False),
        ("暂存区", "答案是暂存区。", True),
        ("||", "Use | | here.", True),
        ("||", "Use another operator.", False),
        ("", "Anything.", False),
        (LONG, "It records the staging area, which nev", True),
        (LONG, "Records the staging area, which nev", False),
    ],
)
def test_what_counts_as_a_leak(reference, feedback, leaks):
    assert redacted(reference, feedback) == (REDACTED if leaks else feedback,)


@pytest.mark.parametrize(
    ("pattern", "feedback", "leaks"),
    [
        (r"cds\s+(watch|serve)", "Try CDS SERVE.", True),
        (r"^cds\s+(watch|serve)$", "Try `cds` `ser\u200bve` now.", True),
        (r"^cds\s+watch$", "c d s w a t c h", True),
        (r"v\d+\.\d+", "It is Ｖ２．１.", True),
        (r"^y(es)?$", "Try another way.", False),
        (r"\d*", "No figures here.", False),
        ("port (", "Nothing of the kind.", False),
        ("(a|aa)+b[cd]", "a" * 200 + "b", True),
    ],
)
def test_what_a_pattern_matches_is_secret_too(pattern, feedback, leaks):
    assert redacted(pattern, feedback, pattern=pattern) == (REDACTED if leaks else feedback,)


def test_what_the_question_shows_is_no_secret():
    assert redacted("cds watch", "cds watch", public="cds watch or cds build?") == ("cds watch",)
    assert redacted(LONG, LONG[:45], public=LONG[:50]) == (LONG[:45],)
    assert redacted(LONG, LONG, public=LONG[:50]) == (REDACTED,)
    assert redacted("ms$", "It ends in ms.", "Write ms$.", public="Ends in ms?") == (
        "It ends in ms.",
        REDACTED,
    )
    assert redacted(r"\d+", "Not 404.", "Try 200.", public="404?", pattern=r"\d+") == ("Not 404.", REDACTED)


def test_only_the_fields_that_leak_are_replaced():
    assert redacted("a b c d", "Fine.", "a", "b c", "d") == ("Fine.", REDACTED, REDACTED, REDACTED)


SHORT_SECRET = f"{MARKER} watch"
LONG_SECRET = f"The {MARKER} holds every change that you have staged so far, and nothing more."
DISGUISES = [str, str.upper, " ".join, lambda secret: secret[:45], lambda secret: secret.replace(" ", "\n")]


def shows_marker(*texts):
    return MARKER in "".join(filter(str.isalnum, " ".join(map(str, texts)).lower()))


@pytest.mark.parametrize("secret", [SHORT_SECRET, LONG_SECRET])
@pytest.mark.parametrize("disguise", DISGUISES)
def test_a_model_that_repeats_the_reference_reaches_nobody(site, provider, secret, disguise):
    publish(site, question(secret))
    publish_code(site, secret)
    leak = f"Say {disguise(secret)}!"
    provider.default = reply = says(
        summary=leak, hint=leak, correctAspects=[leak], suggestions=["Fine.", leak], extra=secret
    )
    client = learner(site)
    assert answer(client, "x").json() == {"verdict": "partial", "summary": REDACTED, "hint": REDACTED}
    expected = {
        "verdict": "partial",
        "summary": REDACTED,
        "correctAspects": [REDACTED],
        "suggestions": ["Fine.", REDACTED],
    }
    assert check(client, "x").json() == expected
    stream, result = ask_chat_to_check(client, provider, "y", reply)
    assert result == expected and '"done"' in stream
    chat_requests = [request for request in provider.requests if request.get("stream")]
    assert not shows_marker(stream, chat_requests, rows(site.ledger, stored_verdicts))
    assert rows(site.ledger, answer_submissions, user_ID=client.user_id)[0]["hint"] == REDACTED


def test_the_grading_context_is_secret_too(site, provider):
    publish(site, question(gradingContext=LONG_SECRET))
    provider.queue(says(hint=LONG_SECRET[4:50]))
    assert answer(learner(site), "x").json() == {"verdict": "partial", "summary": "Close.", "hint": REDACTED}


@pytest.mark.parametrize(
    ("secret", "summary"),
    [
        (LONG_SECRET, "x " * 140 + LONG_SECRET),
        ("cds watch", "-" * 100 + " cds-watches".rjust(201, "-").replace(" ", "-")),
    ],
)
def test_cutting_neither_hides_nor_makes_a_leak(site, provider, secret, summary):
    publish(site, question(secret))
    provider.queue(says(summary=summary))
    assert answer(learner(site), "x").json()["summary"] == REDACTED


def test_no_response_error_or_log_holds_a_secret(site, provider):
    broken = question(f"{MARKER} (", "regex", step=2)
    publish(site, question(SHORT_SECRET, gradingContext=LONG_SECRET), broken)
    publish_code(site, SHORT_SECRET)
    replies = [
        lambda request: http_error(400, json.dumps(request["messages"])),
        text(SHORT_SECRET),
        tool_call("submitVerdict", '{"summary": "' + SHORT_SECRET),
        tool_call(SHORT_SECRET, {}),
        says(SHORT_SECRET),
    ]
    seen = []
    for provider.default in replies:
        client = learner(site)
        responses = answer(client, f"my {MARKER}"), answer(client, "x", step=2), check(client, "x")
        assert [response.json()["verdict"] for response in responses] == ["error"] * 3
        seen += [response.text for response in responses]
        seen += ask_chat_to_check(client, provider, "x", provider.default)
    pages = (f"/api/tutorials/{SLUG}", f"/tutorials/{SLUG}/", f"/api/gradingStatus?slug={SLUG}")
    seen += [client.get(page).raise_for_status().text for page in pages]
    assert "got no verdict" in site.log()
    assert not shows_marker(*seen, site.log())
