"""From a source's files to records, parsing only what has changed."""

import hashlib
import unicodedata
from pathlib import PurePosixPath

import msgspec

from core.catalog.records import Listed
from parsers.collections import parse_collection
from parsers.events import parse_event
from parsers.placement import place_quiz
from parsers.quiz import parse_quiz
from parsers.records import Problem, Quiz
from parsers.tutorial import parse_tutorial
from pipelines.ingest.freshness import code_digest
from pipelines.ingest.records import Entry, QuizFile
from pipelines.ingest.report import Findings
from pipelines.sources.fetch import Fetched
from pipelines.sources.layout import ListingKind


class _Unreadable(Exception):
    def __init__(self, path: str, line: int, message: str) -> None:
        self.problem = Problem(path=path, line=line, severity="error", message=message)


def read_entry(
    slug: str,
    fetched: Fetched,
    path: str,
    ordinary: bool,
    quiz: QuizFile | tuple[Fetched, str] | None,
    known: Entry | None,
    findings: Findings,
    show_qa: bool,
) -> Entry | None:
    """None if the tutorial or its quiz has an error: the two are only ever published together."""
    source, shown = fetched.source.name.lower(), fetched.shown(path)
    try:
        content = _content(fetched, path)
        if isinstance(quiz, tuple):
            quiz = QuizFile(quiz[0].source.name.lower(), quiz[0].shown(quiz[1]), _content(*quiz))
        inputs = [code_digest(), slug, source, shown, path, ordinary, show_qa, content, quiz]
        key = hashlib.sha256(msgspec.msgpack.encode(inputs)).hexdigest()
        if known and known.key == key:
            findings.problems += known.warnings
            return known
        text = _decode(content, shown)
        quiz_text = _decode(quiz.content, quiz.path) if quiz else ""
    except _Unreadable as unreadable:
        findings.problems.append(unreadable.problem)
        return None

    tutorial, problems = parse_tutorial(
        text, slug=slug, path=shown, ordinary=ordinary, show_qa=show_qa, source_path=path
    )
    rules: Quiz | None = Quiz()
    if quiz:
        rules, quiz_problems = parse_quiz(quiz_text, path=quiz.path)
        problems += quiz_problems
        if tutorial and rules:
            rules, quiz_problems = place_quiz(rules, tutorial, path=quiz.path)
            problems += quiz_problems
    findings.problems += problems
    if tutorial is None or rules is None:
        return None
    return Entry(key, source, path, tutorial, rules, quiz, tuple(problems), shown)


def read_listing(
    fetched: Fetched, kind: ListingKind, path: str, findings: Findings
) -> tuple[str, Listed] | None:
    source, shown, name = fetched.source.name.lower(), fetched.shown(path), PurePosixPath(path).stem.lower()
    try:
        text = _decode(_content(fetched, path), shown)
    except _Unreadable as unreadable:
        findings.problems.append(unreadable.problem)
        return None
    if kind == "event":
        event, problems = parse_event(text, path=shown)
        findings.problems += problems
        return (f"event/{name}", Listed(source, shown, event=event)) if event else None
    collection, problems = parse_collection(text, kind=kind, slug=name, path=shown)
    findings.problems += problems
    return (f"{kind}/{collection.slug}", Listed(source, shown, collection)) if collection else None


def _content(fetched: Fetched, path: str) -> bytes:
    if path in fetched.tree.refused:
        raise _Unreadable(fetched.shown(path), 1, fetched.tree.refused[path])
    return fetched.tree.texts[path]


def _decode(content: bytes, path: str) -> str:
    try:
        return unicodedata.normalize("NFC", content.decode("utf-8-sig"))
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise _Unreadable(path, line, "The file is not UTF-8 text; save it as UTF-8.") from error
