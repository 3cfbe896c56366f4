"""What the parsers return. The catalog stores these records as JSON."""

from datetime import datetime
from typing import Literal

from msgspec import Struct

Format = Literal["v1", "v2", "markdown"]
Level = Literal["beginner", "intermediate", "advanced"]


class Record(Struct, frozen=True, kw_only=True, omit_defaults=True):
    pass


class Problem(Record, frozen=True, kw_only=True):
    path: str
    line: int
    severity: Literal["error", "warning"]
    message: str

    def __str__(self) -> str:
        return f"{self.path}:{self.line}: {self.severity}: {self.message}"


class SubStep(Record, frozen=True, kw_only=True):
    title: str
    body: str


class Branch(Record, frozen=True, kw_only=True):
    key: str
    label: str
    steps: tuple[SubStep, ...]
    condition: str | None = None


class BranchPoint(Record, frozen=True, kw_only=True):
    group: str
    branches: tuple[Branch, ...]


class Skip(Record, frozen=True, kw_only=True):
    condition: str
    label: str | None = None
    reason: str | None = None


class Step(Record, frozen=True, kw_only=True):
    """`body` is Markdown without anything hidden from learners; option tabs keep their marker lines."""

    number: int
    title: str
    body: str
    line: int
    anchor: str = ""
    question_markers: tuple[int, ...] = ()
    branch_point: BranchPoint | None = None
    skip: Skip | None = None


class Reference(Record, frozen=True, kw_only=True):
    """Something that a file points at, and the line that does."""

    target: str
    line: int


class Tutorial(Record, frozen=True, kw_only=True):
    """`intro` and `outro` are the Markdown outside all steps; together they are step 0."""

    slug: str
    format: Format
    title: str
    description: str = ""
    tags: tuple[str, ...] = ()
    primary_tag: str = ""
    level: Level = "beginner"
    minutes: int | None = None
    keywords: str = ""
    author: str = ""
    video_url: str | None = None
    scope: str | None = None
    intro: str = ""
    steps: tuple[Step, ...] = ()
    outro: str = ""
    prerequisites: tuple[Reference, ...] = ()
    images: tuple[Reference, ...] = ()


class Question(Record, frozen=True, kw_only=True):
    """A `[VALIDATE_N]` block. Choice rules fill `options` and `correct`; all others fill `match`."""

    number: int
    line: int
    rule: str
    question: str | None = None
    options: tuple[str, ...] = ()
    correct: tuple[str, ...] = ()
    match: str = ""
    ai_judged: bool = False


class CodeCheck(Record, frozen=True, kw_only=True):
    number: int
    line: int
    goal: str
    language: str | None = None
    hints: tuple[str, ...] = ()
    reference: str | None = None


class Quiz(Record, frozen=True, kw_only=True):
    """A `rules.vr` file. Once placed on a tutorial, each `number` is the step that shows the block."""

    questions: tuple[Question, ...] = ()
    code_checks: tuple[CodeCheck, ...] = ()
    grading_context: str | None = None


class Item(Record, frozen=True, kw_only=True):
    """A place in a group or mission. Items that share `order` and `alt_key` are alternatives."""

    kind: Literal["tutorial", "group"]
    slug: str
    order: int
    line: int
    alt_key: str | None = None
    alt_label: str | None = None
    alt_condition: str | None = None


class ItemPath(Record, frozen=True, kw_only=True):
    title: str
    items: tuple[Item, ...]


class Collection(Record, frozen=True, kw_only=True):
    """A group is one untitled path of tutorials; a mission has paths of tutorials and groups."""

    kind: Literal["group", "mission"]
    slug: str
    title: str
    description: str = ""
    tags: tuple[str, ...] = ()
    published: bool = True
    paths: tuple[ItemPath, ...] = ()


class Terms(Record, frozen=True, kw_only=True):
    version: str
    body: str


class EventLinks(Record, frozen=True, kw_only=True):
    content_rules_url: str | None = None
    activities_url: str | None = None
    faq_url: str | None = None
    gameboard_url: str | None = None


class Event(Record, frozen=True, kw_only=True):
    """Dates are as written; `starts_at` and `ends_at` are their instants. A bare end date lasts all day."""

    name: str
    start_date: str | None = None
    end_date: str | None = None
    time_zone: str = "UTC"
    starts_at: datetime | None = None
    ends_at: datetime | None = None
    terms: Terms | None = None
    links: EventLinks = EventLinks()
