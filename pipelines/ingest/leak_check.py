"""A second look at the public records, written apart from the code that makes them."""

from collections.abc import Iterator

from core.catalog.records import PublicStep, Specs

STEP_FIELDS = {"number", "title", "validation", "codeCheck"}
STEP_FIELDS |= {"branchGroup", "branchPointId", "branches", "skipIf", "skipLabel", "skipReason"}
QUESTION_FIELDS = {"id", "question", "type", "options", "choiceMode", "aiGrading"}
ANSWER_FIELDS = {"correctAnswer", "correctAnswers"}
CODE_CHECK_FIELDS = {"goal", "language", "hints", "hasReference"}


def secret_fields(steps: tuple[PublicStep, ...], specs: Specs, *, all_on_server: bool) -> Iterator[str]:
    """Name each field that is not known to be public. Never its value, which would be the leak."""
    server_graded = {spec.question_id for spec in specs.answers}
    for step in steps:
        found = step.keys() - STEP_FIELDS
        found |= step.get("codeCheck", {}).keys() - CODE_CHECK_FIELDS
        for question in step.get("validation", ()):
            secret = all_on_server or question.get("aiGrading") or question["id"] in server_graded
            found |= question.keys() - (QUESTION_FIELDS if secret else QUESTION_FIELDS | ANSWER_FIELDS)
        yield from (f"step {step['number']}: {name}" for name in sorted(found))
