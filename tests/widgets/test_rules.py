"""The browser and the server grade the same answers alike."""

import json
import sys
import unicodedata
from pathlib import Path

import pytest

from core.grading.rules import follows_literal_rule

CASES = json.loads(Path(__file__).with_name("rule_cases.json").read_text("utf-8"))
each_case = pytest.mark.parametrize("case", CASES, ids=lambda case: case["about"])

GRADE_ALL = """async (json) => {
    const { isCorrect } = await import("/static/widgets/quiz/rules.js");
    return JSON.parse(json).map(([question, answer]) => Number(isCorrect(question, answer))).join("");
}"""


def in_the_browser(page, cases):
    pairs = [(public_question(case["rule"], case["reference"]), case["answer"]) for case in cases]
    return [digit == "1" for digit in page.evaluate(GRADE_ALL, json.dumps(pairs))]


def public_question(rule, reference):
    if rule == "exact-match":
        return {"type": "text", "correctAnswer": reference}
    key = {"correctAnswers": reference} if rule == "multiple-choice" else {"correctAnswer": reference[0]}
    return {"type": "multiple-choice", **key}


def on_the_server(case):
    reference, answer = (
        text if isinstance(text, str) else "\n".join(text) for text in (case["reference"], case["answer"])
    )
    return follows_literal_rule(case["rule"], reference, answer)


@each_case
def test_the_server_grades_each_case(case):
    assert on_the_server(case) == case["passes"]


@each_case
def test_the_browser_grades_each_case(bare_page, case):
    assert in_the_browser(bare_page, [case]) == [case["passes"]]


def test_they_agree_on_every_letter_with_a_case_and_every_invisible_character(bare_page):
    pairs = []
    for character in map(chr, range(sys.maxunicode + 1)):
        others = {character.upper(), character.lower(), character.title(), character.casefold()}
        pairs += [(character, other) for other in sorted(others - {character})]
        if unicodedata.category(character) in ("Cc", "Cf", "Zs", "Zl", "Zp"):
            pairs.append(("ab", f"a{character}b"))
    cases = [{"rule": "exact-match", "reference": reference, "answer": answer} for reference, answer in pairs]
    verdicts = zip(cases, in_the_browser(bare_page, cases), strict=True)
    assert [case for case, passes in verdicts if passes != on_the_server(case)] == []
