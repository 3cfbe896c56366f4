"""What the stages hand to each other, and what a snapshot keeps for the next run."""

from msgspec import Struct, field

from core.catalog.records import Listed
from parsers.records import Problem, Quiz, Tutorial


class QuizFile(Struct, frozen=True):
    """Kept with its tutorial, to stand in while the twin that supplies it is unreachable."""

    source: str
    path: str
    content: bytes


class Image(Struct, frozen=True):
    name: str
    stamp: str


class Entry(Struct, frozen=True):
    """The last good version of a tutorial and its quiz. Equal keys mean equal inputs."""

    key: str
    source: str
    path: str
    tutorial: Tutorial
    quiz: Quiz
    quiz_file: QuizFile | None
    warnings: tuple[Problem, ...]
    shown_path: str


class Content(Struct):
    """Everything to publish. `listings` are keyed `group/<slug>`, `mission/<slug>` and `event/<name>`."""

    entries: dict[str, Entry] = field(default_factory=dict)
    listings: dict[str, Listed] = field(default_factory=dict)
