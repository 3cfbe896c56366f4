import json

import pytest

from core.grading.evaluation import weighted_kappa
from core.home import Home
from core.ledger.calls import model_calls, tokens_spent_today
from tests.grading.support import rows, says
from tests.support.needs import shared
from tests.support.provider import http_error
from tests.support.real_model import real_model
from tests.support.site import stepwise, write_config

# The answer says what the scripted model will do with it.
CASES = [("pass", "the index"), ("pass", "say partial"), ("fail", "say fail"), ("partial", "say nonsense")]


@pytest.fixture
def evaluate(tmp_path, provider):
    provider.default = lambda request: says(request["messages"][1]["content"].split()[-2])
    marked = {"question": "Where?", "reference": "The Index"}
    lines = (
        marked | {"label": label, "answer": answer, "grader_labels": [label, "pass"]}
        for label, answer in CASES
    )
    (tmp_path / "cases.jsonl").write_text("\n".join(map(json.dumps, lines)))
    write_config(tmp_path, pricing={"models": {"scripted": {"input": 10, "output": 50}}})

    def evaluate(*options, env=provider.env | {"CHAT_MODEL_NAME": "scripted"}):
        return stepwise("eval", "grading", tmp_path / "cases.jsonl", "--home", tmp_path, *options, env=env)

    return evaluate


def test_scores_and_cost_are_as_worked_out_by_hand(evaluate, tmp_path):
    scores = json.loads(evaluate("--json").stdout)
    assert (scores["accuracy"], scores["weightedKappa"], scores["errors"]) == (0.5, 0.8, 1)
    assert scores["confusion"]["pass"] == {"pass": 1, "partial": 1, "fail": 0, "error": 0}
    assert scores["humanAgreement"] == {"cases": 4, "accuracy": 0.5, "weightedKappa": 0}
    assert (scores["modelCalls"], scores["costUsd"]) == (3, 0.006)
    ledger = Home(tmp_path).ledger
    assert [call["feature"] for call in rows(ledger, model_calls)] == ["evaluation"] * 3
    assert tokens_spent_today(ledger) == 0


def test_the_table_names_an_unknown_price(evaluate, provider):
    printed = evaluate("--limit", 2, env=provider.env | {"CHAT_MODEL_NAME": "home-made"}).stdout
    assert "home-made with the label" in printed and "no price" in printed and provider.calls == 1


def test_without_a_working_model_it_says_so_and_scores_nothing(evaluate, provider):
    assert "No chat model is configured" in evaluate(env={}).stderr
    provider.default = http_error(401)
    failed = evaluate()
    assert (failed.returncode, failed.stdout) == (1, "") and "status 401" in failed.stderr


def test_kappa_runs_from_opposite_to_equal():
    assert weighted_kappa([("pass", "pass"), ("fail", "fail")]) == 1
    assert weighted_kappa([("pass", "fail"), ("fail", "pass")]) == -1
    assert weighted_kappa([("pass", "pass")]) is None


def test_a_real_model_server_gives_verdicts(tmp_path):
    cases = shared("eval/grading-dev.jsonl")
    with real_model() as env:
        finished = stepwise(
            "eval", "grading", cases, "--home", tmp_path, "--limit", 3, "--concurrency", 1, "--json", env=env
        )
    scores = json.loads(finished.stdout)
    assert (scores["modelCalls"], scores["errors"]) == (3, 0) and scores["promptTokens"] > 0
