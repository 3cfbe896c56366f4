"""Decides which step shows each block of a quiz."""

import re

from msgspec.structs import replace

from parsers.records import CodeCheck, Problem, Question, Quiz, Tutorial
from parsers.report import Report

_TEST_YOURSELF = re.compile(r"(?i)\W*test\s+yourself\b")


def place_quiz(quiz: Quiz, tutorial: Tutorial, *, path: str) -> tuple[Quiz, list[Problem]]:
    """The quiz with each `number` changed to its step's, in step order. Every problem is a warning."""
    report = Report(path)
    by_position = {step.number: step.number for step in tutorial.steps}
    by_marker = {marker: step.number for step in reversed(tutorial.steps) for marker in step.question_markers}
    fallback = next(
        (step.number for step in reversed(tutorial.steps) if _TEST_YOURSELF.match(step.title)), None
    )

    def step_for(block: Question | CodeCheck, *, named: bool) -> int | None:
        if step := (by_marker if named else by_position).get(block.number):
            return step
        cause = (
            f"No step holds the marker [VALIDATE_{block.number}]"
            if named
            else f"There is no step {block.number}"
        )
        outcome = f'goes to step {fallback}, "Test yourself"' if fallback else "is left out"
        report.warn(block.line, f"{cause}, so this block {outcome}.")
        return fallback

    questions = []
    for question in quiz.questions:
        if question.rule == "http-status-check":
            report.warn(question.line, "This question is left out: the server never fetches a learner's URL.")
        elif step := step_for(question, named=tutorial.format == "v1"):
            questions.append(replace(question, number=step))

    checks: dict[int, CodeCheck] = {}
    # A check written for a step outranks one that only falls back to it.
    for check in sorted(quiz.code_checks, key=lambda check: check.number not in by_position):
        step = step_for(check, named=False)
        if step in checks:
            report.warn(check.line, f"Step {step} already has a code check, so this one is left out.")
        elif step:
            checks[step] = replace(check, number=step)

    questions.sort(key=lambda question: question.number)
    placed = replace(
        quiz, questions=tuple(questions), code_checks=tuple(checks[step] for step in sorted(checks))
    )
    return placed, report.problems
