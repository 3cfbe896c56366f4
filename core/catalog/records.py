"""What a catalog holds. Camel-case records go over the wire as they are."""

from typing import Any, Literal

from msgspec import Struct

from core.models.embedding import EmbeddingModel
from parsers.records import Collection, Event, Level, Tutorial

CATALOG_FORMAT = 1

PublicStep = dict[str, Any]


class Manifest(Struct, frozen=True):
    """`digest` covers the content, so a run that would publish the same again can stop."""

    format: int
    model: EmbeddingModel
    dimensions: int
    digest: str


class Card(Struct, frozen=True):
    """What lists and search results show. `url` is set only if the source has a URL pattern."""

    kind: Literal["tutorial", "group", "mission"]
    slug: str
    title: str
    description: str
    tags: tuple[str, ...]
    primary_tag: str = ""
    level: Level | None = None
    minutes: int | None = None
    step_count: int = 0
    url: str | None = None


class Page(Struct, frozen=True):
    """All that a learner may see of a tutorial. `images` maps paths as written to names in the store."""

    tutorial: Tutorial
    steps: tuple[PublicStep, ...]
    images: dict[str, str]
    source_path: str


class AnswerSpec(Struct, frozen=True, kw_only=True, rename="camel", omit_defaults=True):
    """A server-graded question. For a choice rule, `correct_answer` has one marked option per line."""

    step_number: int
    question_id: str
    question_text: str
    correct_answer: str
    rule_type: str
    ai_grading: bool
    grading: Literal["ai-judged", "rule"] | None = None
    grading_context: str | None = None


class CodeSpec(Struct, frozen=True, kw_only=True, rename="camel", omit_defaults=True):
    step_number: int
    goal: str
    language: str | None = None
    hints: tuple[str, ...] = ()
    reference_solution: str | None = None


class Specs(Struct, frozen=True):
    """A tutorial's secrets. `revision` takes a new value whenever its quiz changes."""

    answers: tuple[AnswerSpec, ...] = ()
    code: tuple[CodeSpec, ...] = ()
    revision: str = ""
    grading_context: str | None = None


class Listed(Struct, frozen=True):
    """A collection or an event, and the file that defines it."""

    source: str
    shown_path: str
    collection: Collection | None = None
    event: Event | None = None


class Coverage(Struct, frozen=True):
    """How many tutorials and steps there are, and how many of them have all their vectors."""

    tutorials: int
    embedded_tutorials: int
    steps: int
    embedded_steps: int


class Edge(Struct, frozen=True):
    """Tutorial `source` requires tutorial `target`, teaches concept `target`, or is finished with it."""

    kind: Literal["requires", "teaches", "co_completed"]
    source: str
    target: str
    weight: float = 1.0


class Hit(Struct, frozen=True):
    """A step that answers a question. `passage` is the part that matched, as Markdown, for the model."""

    slug: str
    tutorial_title: str
    step_number: int
    step_title: str
    excerpt: str
    passage: str
    score: float
    url: str | None = None

    def to_json(self) -> dict[str, Any]:
        return {
            "slug": self.slug,
            "tutorialSlug": self.slug,
            "tutorialTitle": self.tutorial_title,
            "stepNumber": self.step_number,
            "excerpt": self.excerpt,
            "score": self.score,
        } | ({"url": self.url} if self.url else {})
