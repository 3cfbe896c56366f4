import csv
import html
import json
import re

import pytest
from markdown_it import MarkdownIt

from parsers.links import local_path
from parsers.quiz import parse_quiz
from parsers.tutorial import parse_tutorial
from tests.support.needs import shared


def text_of(path):
    return path.read_bytes().decode("utf-8-sig")


@pytest.fixture(scope="module")
def tutorials():
    return {
        path.parent.name: parse_tutorial(text_of(path), slug=path.parent.name, path=path.name)[0]
        for path in shared("corpus").glob("*/tutorials/**/*.md")
    }


def test_formats_step_counts_and_titles_are_as_expected(tutorials):
    rows = csv.DictReader(text_of(shared("corpus/expected-steps.tsv")).splitlines(), delimiter="\t")
    expected = {row["slug"]: (row["format"], int(row["steps"]), html.unescape(row["title"])) for row in rows}
    assert len(expected) == 459
    assert {slug: (t.format, len(t.steps), t.title) for slug, t in tutorials.items()} == expected


def test_metadata_and_prerequisites_are_found(tutorials):
    slugs = {slug.lower() for slug in tutorials}
    assert sum(link.target in slugs for t in tutorials.values() for link in t.prerequisites) == 270
    assert sum(bool(t.prerequisites) for t in tutorials.values()) == 230
    assert sum(not t.description for t in tutorials.values()) == 11
    assert sum(len(step.question_markers) for t in tutorials.values() for step in t.steps) == 25
    assert all(t.minutes and t.primary_tag for t in tutorials.values())


def test_bodies_render_without_markers_and_with_every_image_listed(tutorials):
    markdown = MarkdownIt("commonmark")
    for tutorial in tutorials.values():
        listed = {image.target for image in tutorial.images} | {None}
        for body in [tutorial.intro, tutorial.outro, *(step.body for step in tutorial.steps)]:
            assert not re.search(r"\[DONE\]|\[VALIDATE_|!!\[|ACCORDION|<!-- ?border", body), tutorial.slug
            for token in (child for block in markdown.parse(body) for child in block.children or [block]):
                if token.type == "image":
                    assert local_path(token.attrs["src"]) in listed, tutorial.slug
                elif token.type in ("text", "html_block", "html_inline"):
                    assert not re.search(r"<!--|!\[", token.content), tutorial.slug


def test_real_quizzes_are_read_as_expected():
    for name, expected in json.loads(text_of(shared("rules/expected.json"))).items():
        quiz, problems = parse_quiz(text_of(shared("rules") / name), path=name)
        assert problems == []
        assert [
            {
                "number": q.number,
                "rule": q.rule,
                "question": q.question,
                "options": list(q.options),
                "correct": list(q.correct) or [q.match],
            }
            for q in quiz.questions
        ] == expected
