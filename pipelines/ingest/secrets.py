"""Splitting a quiz into what browsers get and what only the grader may see."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from core.catalog.records import AnswerSpec, CodeSpec, PublicStep
from parsers.quiz import CHOICE_RULES
from parsers.records import Question, Quiz, Step, Tutorial

BROWSER_RULES = frozenset({*CHOICE_RULES, "exact-match"})
MODEL_RULES = frozenset({"text", "regex", "regex-begins-with"})
MAX_QUESTION_BYTES = 10_000


def public_steps(tutorial: Tutorial, quiz: Quiz, *, all_on_server: bool) -> tuple[PublicStep, ...]:
    steps = {step.number: _public_step(step) for step in tutorial.steps}
    for question_id, question in _identified(quiz):
        public = _public_question(question_id, question, _is_secret(question, all_on_server))
        steps[question.number].setdefault("validation", []).append(public)
    for check in quiz.code_checks:
        shown = _present(goal=check.goal, language=check.language, hints=list(check.hints))
        steps[check.number]["codeCheck"] = shown | {"hasReference": bool(check.reference)}
    return tuple(steps.values())


def answer_specs(tutorial: Tutorial, quiz: Quiz, *, all_on_server: bool) -> tuple[AnswerSpec, ...]:
    return tuple(
        AnswerSpec(
            step_number=question.number,
            question_id=question_id,
            question_text=question.question or _as_prompt(tutorial.steps[question.number - 1]),
            correct_answer="\n".join(question.correct) or question.match,
            rule_type=question.rule,
            ai_grading=True,
            grading="ai-judged" if question.ai_judged or question.rule in MODEL_RULES else "rule",
            grading_context=quiz.grading_context,
        )
        for question_id, question in _identified(quiz)
        if _is_secret(question, all_on_server)
    )


def code_specs(quiz: Quiz) -> tuple[CodeSpec, ...]:
    return tuple(
        CodeSpec(
            step_number=check.number,
            goal=check.goal,
            language=check.language,
            hints=check.hints,
            reference_solution=check.reference,
        )
        for check in quiz.code_checks
    )


def _is_secret(question: Question, all_on_server: bool) -> bool:
    return all_on_server or question.ai_judged or question.rule not in BROWSER_RULES


def _identified(quiz: Quiz) -> Iterator[tuple[str, Question]]:
    seen = Counter[int]()
    for question in quiz.questions:
        seen[question.number] += 1
        repeat = f"-{seen[question.number]}" if seen[question.number] > 1 else ""
        yield f"validate-{question.number}{repeat}", question


def _public_question(question_id: str, question: Question, secret: bool) -> dict[str, Any]:
    public: dict[str, Any] = {"id": question_id, "question": question.question or "", "type": "text"}
    several = question.rule == "multiple-choice"
    if question.rule in CHOICE_RULES:
        mode = "multiple" if several else "single"
        public |= {"type": "multiple-choice", "options": list(question.options), "choiceMode": mode}
    if secret:
        return public | {"aiGrading": True}
    if several:
        return public | {"correctAnswers": list(question.correct)}
    return public | {"correctAnswer": question.correct[0] if question.correct else question.match}


def _public_step(step: Step) -> PublicStep:
    public: PublicStep = {"number": step.number, "title": step.title}
    if point := step.branch_point:
        public["branchGroup"] = point.group
        public["branchPointId"] = f"{step.number}-{point.group}"
        public["branches"] = [
            {
                "key": branch.key,
                "label": branch.label,
                "condition": branch.condition,
                "embeddingHint": branch.steps[0].title,
                "steps": [{"title": part.title, "body": part.body} for part in branch.steps],
            }
            for branch in point.branches
        ]
    if skip := step.skip:
        public |= _present(skipIf=skip.condition, skipLabel=skip.label, skipReason=skip.reason)
    return public


def _as_prompt(step: Step) -> str:
    # Cut to what the publishing endpoint accepts, so that a sidecar can be posted as it is.
    return (step.body.strip() or step.title).encode()[:MAX_QUESTION_BYTES].decode(errors="ignore")


def _present(**fields: object) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value}
