import json
import shutil

import pytest

from core.errors import StepwiseError
from pipelines.ingest import build, run
from pipelines.ingest.secrets import public_steps
from tests.support.content import BREAD, secret_question, tutorial, write
from tests.support.site import write_config

QUIZ = f"""
[VALIDATE_1]
###Rule
multiple-choice
###Question
What goes in?
###Match
[x] Flour
[ ] Sand
[x] Salt
[VALIDATE_1]
[VALIDATE_1]
###Rule
exact-match
###Question
What makes it rise?
###Match
yeast
[VALIDATE_1]
[VALIDATE_2]
###Rule
regex-substring
###Match
MARKER-SUBSTRING
[VALIDATE_2]
{secret_question(3, "MARKER-REFERENCE")}
[CODECHECK_3]
###Goal
Print the oven's temperature.
###ReferenceSolution
print("MARKER-SOLUTION")
[CODECHECK_3]
[GRADING_CONTEXT]
###Domain
MARKER-CONTEXT
[GRADING_CONTEXT]
"""


def sidecars(publish):
    return {path.name: json.loads(path.read_text()) for path in publish.path.glob("sidecars/*")}


def test_public_steps_carry_browser_answers_and_sidecars_the_rest(publish, source):
    tutorial(source, "bread", BREAD, quiz=QUIZ)
    publish(source)
    page = publish.catalog.page("bread")
    assert "MARKER" not in str(page)
    assert page.steps[0]["validation"] == [
        {
            "id": "validate-1",
            "question": "What goes in?",
            "type": "multiple-choice",
            "options": ["Flour", "Sand", "Salt"],
            "choiceMode": "multiple",
            "correctAnswers": ["Flour", "Salt"],
        },
        {"id": "validate-1-2", "question": "What makes it rise?", "type": "text", "correctAnswer": "yeast"},
    ]
    assert page.steps[2]["validation"] == [
        {"id": "validate-3", "question": "Why?", "type": "text", "aiGrading": True}
    ]
    assert page.steps[2]["codeCheck"] == {"goal": "Print the oven's temperature.", "hasReference": True}

    by_rule, by_model = sidecars(publish)["bread.validate-answer.json"]["specs"]
    assert "MARKER-CONTEXT" in by_model.pop("gradingContext")
    assert by_model == {
        "stepNumber": 3,
        "questionId": "validate-3",
        "questionText": "Why?",
        "correctAnswer": "MARKER-REFERENCE",
        "ruleType": "text",
        "aiGrading": True,
        "grading": "ai-judged",
    }
    assert (by_rule["grading"], by_rule["questionText"]) == ("rule", BREAD["Let it rise"])
    assert (
        sidecars(publish)["bread.codecheck.json"]["specs"][0]["referenceSolution"]
        == 'print("MARKER-SOLUTION")'
    )


def test_with_answers_on_the_server_none_is_public(publish, source):
    tutorial(source, "bread", BREAD, quiz=QUIZ)
    publish(source)
    write_config(publish.path, answers="server")
    assert publish().embedded == 0
    assert "correctAnswer" not in str(publish.catalog.page("bread"))
    assert publish.catalog.specs("bread").answers[0].correct_answer == "Flour\nSalt"


def test_sidecars_and_specs_go_with_their_last_question(publish, source):
    tutorial(source, "bread", BREAD, quiz=QUIZ)
    publish(source)
    write(source / "tutorials/bread/rules.vr", secret_question(1, "gluten"))
    publish()
    assert list(sidecars(publish)) == ["bread.validate-answer.json"]
    (source / "tutorials/bread/rules.vr").unlink()
    publish()
    assert sidecars(publish) == {}
    assert publish.catalog.specs("bread").answers == ()


def test_the_revision_changes_with_the_rules_alone(publish, source):
    revisions = []
    for title, quiz in [("A", "one"), ("B", "one"), ("B", "two"), ("B", "one")]:
        tutorial(source, "bread", BREAD, title=title, quiz=secret_question(1, quiz))
        publish(source)
        revisions.append(publish.catalog.specs("bread").revision)
    assert revisions[0] == revisions[1]
    assert len(set(revisions)) == 3


def test_private_files_are_their_owners_alone(publish, source):
    tutorial(source, "bread", BREAD, quiz=QUIZ)
    publish(source)
    holders = [path for path in publish.path.rglob("*") if path.is_file() and b"MARKER" in path.read_bytes()]
    assert {path.parent.name for path in holders} == {"catalog", "sidecars"}
    assert all(path.stat().st_mode & 0o077 == 0 for path in [*holders, publish.home.ledger_file])


def test_a_twin_supplies_quizzes_but_no_tutorials(publish, source, tmp_path):
    twin = tmp_path / "source-Contribution"
    tutorial(source, "bread", BREAD, quiz=secret_question(1, "beside"))
    tutorial(twin, "bread", BREAD, title="Draft", quiz=secret_question(1, "from the twin"))
    tutorial(twin, "unfinished", BREAD)
    assert publish(source, twin).findings.problems == []
    assert list(publish.catalog.tutorials) == ["bicycle", "bread"]
    assert publish.catalog.specs("bread").answers[0].correct_answer == "from the twin"

    shutil.rmtree(twin)
    tutorial(source, "bread", BREAD, title="Rye bread")
    assert publish().findings.failures
    assert publish.catalog.tutorials["bread"].title == "Rye bread"
    assert publish.catalog.specs("bread").answers[0].correct_answer == "from the twin"


def test_a_secret_field_in_a_public_record_stops_the_publish(publish, source, monkeypatch):
    def careless(tutorial, quiz, *, all_on_server):
        steps = public_steps(tutorial, quiz, all_on_server=all_on_server)
        for question in quiz.questions:
            steps[question.number - 1]["validation"][0]["correctAnswer"] = question.match
        return steps

    version = publish(source).version
    tutorial(source, "bread", BREAD, quiz=secret_question(2, "MARKER"))
    monkeypatch.setattr(build, "public_steps", careless)
    for attempt in (publish, lambda: run.ingest(publish.home)):
        with pytest.raises(StepwiseError, match=r"carries a secret: bread, step 2: correctAnswer\.$"):
            attempt()
    assert publish.catalog.version == version
