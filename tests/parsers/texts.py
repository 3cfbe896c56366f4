"""Short ways to parse the small texts in these tests."""

from parsers.tutorial import parse_tutorial

V1 = "---\ntitle: Demo\n---\n"
V2 = "---\ntitle: Demo\nparser: v2\n---\n"


def parse(text, **options):
    return parse_tutorial(text, **{"slug": "demo", "path": "demo.md", **options})


def clean(result):
    record, problems = result
    assert problems == []
    return record


def error_of(result):
    record, problems = result
    assert record is None
    return next(problem for problem in problems if problem.severity == "error")


def read(text, **options):
    return clean(parse(text, **options))


def titles(text, **options):
    return [step.title for step in read(text, **options).steps]


def step_body(text, **options):
    first, last = read(f"{V2}### First\n{text}\n\n### Last\n", **options).steps
    assert last.title == "Last"
    return first.body
