"""A learner's attempt at a question or a code check, with all that is needed to judge it."""

import hashlib
import json
import textwrap
from dataclasses import dataclass
from typing import Literal

import msgspec
from markdown_it import MarkdownIt

from core.catalog.records import AnswerSpec, CodeSpec, Specs
from core.grading.leaks import Secrets
from core.grading.prompts import ANSWER_PROMPT, CODE_PROMPT, Prompt
from core.grading.rules import trimmed
from core.models.chat import Message
from parsers.quiz import CHOICE_RULES

STEP_TEXT_CHARACTERS = 3_000
STEP_CODE_CHARACTERS = 6_000

_MARKDOWN = MarkdownIt("commonmark").disable(["inline", "html_block"])
_STRICT_RULES = frozenset({"exact-match-precise", "regex-substring", "regex-with-id-exact-match"})
_SUFFICIENT_RULES = frozenset({"regex", "regex-begins-with"})

# Who decides an answer that does not follow its rule: nobody, so it fails; the model, if there is one;
# or the model, without which there is no verdict. The other two say why a spec cannot be graded at all.
Method = Literal["rule", "rule_or_model", "model", "not_ai_graded", "wrong_question_type"]


@dataclass(frozen=True)
class Case:
    """What is put to the model, and what must not come back out."""

    prompt: Prompt
    messages: list[Message]
    secrets: Secrets


def answer_spec(specs: Specs, step: int, question_id: str | None) -> AnswerSpec | None:
    return next(
        (spec for spec in specs.answers if (spec.step_number, spec.question_id) == (step, question_id)), None
    )


def code_spec(specs: Specs, step: int) -> CodeSpec | None:
    return next((spec for spec in specs.code if spec.step_number == step), None)


def method_of(spec: AnswerSpec, *, all_on_server: bool) -> Method:
    if not spec.ai_grading:
        return "not_ai_graded"
    if spec.grading == "rule":
        return "rule"
    if spec.rule_type in CHOICE_RULES:
        return "rule" if all_on_server and not spec.grading else "wrong_question_type"
    if spec.rule_type in _STRICT_RULES and not spec.grading:
        return "rule"
    return "rule_or_model" if spec.rule_type in _SUFFICIENT_RULES else "model"


def for_learner(spec: AnswerSpec, user_id: str) -> AnswerSpec:
    if spec.rule_type != "regex-with-id-exact-match":
        return spec
    return msgspec.structs.replace(spec, correct_answer=spec.correct_answer.replace("[id]", user_id))


def answer_case(spec: AnswerSpec, answer: str) -> Case:
    material = {
        "question": spec.question_text,
        "reference-pattern" if spec.rule_type == "regex" else "reference": spec.correct_answer,
        "grading-context": spec.grading_context,
    }
    return Case(ANSWER_PROMPT, ANSWER_PROMPT.messages(material, trimmed(answer)), answer_secrets(spec))


def answer_secrets(spec: AnswerSpec) -> Secrets:
    pattern = spec.correct_answer if spec.rule_type == "regex" else None
    return Secrets((spec.correct_answer, spec.grading_context or ""), spec.question_text, pattern)


def code_case(spec: CodeSpec, context: str | None, step_text: str, code: str) -> Case:
    samples = (token.content for token in _MARKDOWN.parse(step_text) if token.type in ("fence", "code_block"))
    material = {
        "goal": spec.goal,
        "hints": "\n".join(f"- {hint}" for hint in spec.hints),
        "step-text": step_text[:STEP_TEXT_CHARACTERS],
        "step-code": "\n".join(samples)[:STEP_CODE_CHARACTERS],
        "reference-solution": spec.reference_solution,
        "grading-context": context,
    }
    messages = CODE_PROMPT.messages(material, trimmed_code(code), spec.language)
    return Case(CODE_PROMPT, messages, code_secrets(spec, context))


def code_secrets(spec: CodeSpec, context: str | None) -> Secrets:
    return Secrets((spec.reference_solution or "", context or ""), "\n".join((spec.goal, *spec.hints)))


def trimmed_code(code: str) -> str:
    """The first line keeps its indentation relative to the others, which can decide the verdict."""
    return textwrap.dedent(code.replace("\r\n", "\n")).lstrip("\n").rstrip()


def digest(*values: object) -> str:
    return hashlib.sha256(json.dumps(msgspec.to_builtins(values)).encode()).hexdigest()
