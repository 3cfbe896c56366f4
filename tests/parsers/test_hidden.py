import pytest

from tests.parsers.texts import V2, error_of, parse, read, step_body


@pytest.mark.parametrize(
    "hidden",
    [
        "<!-- secret -->",
        "<!---\nsecret\n\n```\n### secret\n--->",
        "    <!-- secret -->",
        "%%secret%%",
        "%%\nsecret\n\n### secret\n%%",
        ":::qa-only\n### secret\n![secret](secret.png)\n:::",
        "::: QA-Only\n:::note\nsecret\n:::\nsecret\n:::",
        ":::qa-only\n```\n:::\n```\nsecret\n:::",
        ":::qa-only secret :::",
        "> :::qa-only\n> secret\n> :::",
        "     :::qa-only\n\n     secret\n\n     :::",
    ],
)
def test_hidden_text_leaves_no_trace(hidden):
    assert step_body(f"Before\n\n{hidden}\n\nAfter") == "Before\n\nAfter"
    assert "secret" not in repr(read(f"{V2}{hidden}\n### A\n{hidden}\n"))


def test_text_around_a_comment_joins_up():
    assert (
        step_body("- One <!-- a\n\nb --> two %% c %% three.\n  <!-- d -->\n- Four")
        == "- One two three.\n- Four"
    )


@pytest.mark.parametrize(
    "text",
    [
        "Write `<!-- x -->`, `%%` or ``:::qa-only ` ``.",
        "```xml\n<!-- x -->\n\n\n%%time\n:::qa-only\n[DONE]\n```",
        "> ```\n> <!-- x -->\n> ```",
        "Text\n\n      ```\n      <!-- x -->\n      ```",
        "Text\n\n    <!-- pom.xml -->\n    <project/>",
        "It is 100%% done by <your initials>.",
    ],
)
def test_marks_in_code_are_text(text):
    assert step_body(text) == text


@pytest.mark.parametrize(
    "text",
    [
        "<!-- secret",
        "Text %% secret",
        ":::qa-only\nsecret",
        ":::qa-only\n:::tip\nsecret\n:::",
        "Text :::qa-only secret :::",
        "```\n:::qa-only\nsecret\n:::",
        "```js\n:::qa-only\nsecret\n:::\n```sh\nls\n```",
    ],
)
def test_what_cannot_be_hidden_safely_is_an_error(text):
    problem = error_of(parse(f"{V2}### A\n{text}\n### B\n"))
    assert problem.line == 6
    assert "secret" not in problem.message


def test_a_comment_that_borrows_a_later_closing_mark_is_reported():
    _, [problem] = parse(f"{V2}### A\n<!-- oops\n### B\n<!-- border -->\n")
    assert (problem.line, problem.severity) == (6, "warning")


def test_a_preview_quotes_qa_text_without_adding_steps():
    body = step_body("Text\n:::qa-only\n### Check\n%%note%%\nIt works.\n:::\nMore", show_qa=True)
    assert body == "Text\n\n> **QA only**\n>\n> ### Check\n> It works.\n\nMore"
