"""What learners send to the graders."""

from dataclasses import dataclass
from typing import Annotated

from msgspec import Meta, Struct

from core.grading.rules import trimmed
from parsers.limits import MAX_STEPS
from serving.bodies import convert
from serving.errors import ApiError

MAX_ANSWER_BYTES = 5_000
MAX_CODE_BYTES = 20_000

Position = Annotated[int, Meta(ge=0)]


class AnswerBody(Struct, rename="camel"):
    """`slug`, `qi` and `learnerAnswer` may stand for `tutorialSlug`, `questionId` and `submittedAnswer`."""

    step_number: float
    tutorial_slug: str | None = None
    question_id: str | None = None
    submitted_answer: str | None = None
    slug: str | None = None
    qi: Position | str | None = None
    learner_answer: str | None = None


class CodeBody(Struct, rename="camel"):
    tutorial_slug: str
    step_number: float
    submitted_code: str
    language: str | None = None


class FlagBody(Struct, rename="camel"):
    """Without `questionId`, it means the step's code check."""

    tutorial_slug: str
    step_number: float
    question_id: str | None = None


@dataclass(frozen=True)
class Answer:
    """`question` is an id, or a position among the step's questions."""

    slug: str
    step: int
    question: str | int
    text: str


@dataclass(frozen=True)
class Code:
    slug: str
    step: int
    text: str
    language: str | None


def read_answer(value: object) -> Answer:
    body = convert(value, AnswerBody)
    slug = clean_slug(body.tutorial_slug or body.slug)
    question = _filled(body.question_id) if body.question_id or body.qi is None else _position(body.qi)
    text = _within(_filled(body.submitted_answer or body.learner_answer), MAX_ANSWER_BYTES)
    return Answer(slug, step_of(body.step_number), question, text)


def read_code(value: object) -> Code:
    body = convert(value, CodeBody)
    slug, language = clean_slug(body.tutorial_slug), (body.language or "").strip() or None
    return Code(
        slug, step_of(body.step_number), _within(_filled(body.submitted_code), MAX_CODE_BYTES), language
    )


def clean_slug(slug: str | None) -> str:
    return _filled(slug).strip().lower()


def step_of(number: float) -> int:
    """0 for a number that no step can have."""
    return int(number) if number.is_integer() and 0 < number <= MAX_STEPS else 0


def size_of(text: str) -> int:
    return len(text.encode(errors="surrogatepass"))


def _filled(text: str | None) -> str:
    if not text or not trimmed(text):
        raise ApiError(400, "invalid_body")
    return text


def _within(text: str, most_bytes: int) -> str:
    if size_of(text) > most_bytes:
        raise ApiError(400, "too_long")
    return text


def _position(qi: int | str) -> int:
    if isinstance(qi, str) and not (qi.isdecimal() and len(qi) < 10):
        raise ApiError(400, "invalid_body")
    return int(qi)
