from contextlib import suppress

import msgspec
from hypothesis import given, settings
from hypothesis import strategies as st

from parsers.collections import parse_collection
from parsers.conditions import ConditionError, Learner, parse_condition
from parsers.events import parse_event
from parsers.patterns import PatternError, compile_pattern
from parsers.quiz import parse_quiz
from tests.parsers.texts import V1, V2, parse


def soup(pieces):
    return st.lists(st.sampled_from([*pieces.split("|"), "\n", "\n", "\n\n", " "]), max_size=40).map("".join)


MARKDOWN = soup(
    "### A\n|## B\n|# |```|```js\n|~~~|    |\t|> |- |1. |<!--|-->|%%|:::qa-only|:::|`|text"
    "|---|===|![a](b c)|[a]: b|[a]"
    "|<pre>|import 'a'|[DONE]|[ACCORDION-BEGIN [1](T)]\n|[ACCORDION-END]\n|[OPTION END]|skipIf: |{#a}|\u00a0"
    "|[BRANCH_BEGIN group=a key=b label=c]\n|[BRANCH_END]\n|## Prerequisites\n|<!-- description -->"
)
QUIZ = soup(
    "[VALIDATE_1]\n|[CODECHECK_1]\n|[GRADING_CONTEXT]\n|###Rule\n|###Match\n|###Goal\n|###Hints\n|###Grading"
    "|###|regex\n|single-choice\n|[x] |a|:|(|```|ai-judged"
)
YAML = soup(
    "title: |name: |items:|paths:|terms:|tags: |startDate: |- |  |[|]|{|}|&a |*a|<<: |? |!|a|'|,|---|\x07"
)
PATTERNS = soup(
    r"(|)|(?i)|(?x)|(?-i:|(?<a>|[|]|^|&&|-|\|Q|E|p{L}|x{110000}|k<a>|1|a|*|+|{2}|{3,1}|{|N{a}|L|g|#"
)
HEADERS = st.sampled_from([V1, V2, ""])


def assert_sound(result, text):
    record, problems = result
    assert (record is None) == any(problem.severity == "error" for problem in problems)
    assert all(1 <= problem.line <= text.count("\n") + 1 for problem in problems)
    assert msgspec.json.decode(msgspec.json.encode(record), type=type(record)) == record


@settings(max_examples=300)
@given(HEADERS, MARKDOWN, st.booleans())
def test_any_markdown_gives_a_tutorial_or_an_error(header, body, show_qa):
    assert_sound(parse(header + body, ordinary=not header, show_qa=show_qa), header + body)


@given(QUIZ)
def test_any_quiz_text_gives_a_quiz_or_an_error(text):
    assert_sound(parse_quiz(text, path="p"), text)


@given(YAML)
def test_any_yaml_gives_a_record_or_an_error(text):
    assert_sound(parse_collection(text, kind="group", slug="s", path="p"), text)
    assert_sound(parse_collection(text, kind="mission", slug="s", path="p"), text)
    assert_sound(parse_event(text, path="p"), text)
    assert_sound(parse(f"---\n{text}\n---"), f"---\n{text}\n---")


@given(PATTERNS)
def test_any_pattern_compiles_or_is_refused(pattern):
    with suppress(PatternError):
        assert compile_pattern(pattern).groups <= pattern.count("(")


@given(soup("!|(|)|&&|true|false|completed:a|profile.role|==|'a'"))
def test_negating_a_condition_inverts_it(source):
    with suppress(ConditionError):
        assert parse_condition(source).holds(Learner()) != parse_condition(f"!({source})").holds(Learner())


@given(HEADERS, MARKDOWN, QUIZ, st.sampled_from(["\r\n", "\r"]))
def test_line_ends_and_a_byte_order_mark_change_nothing(header, body, quiz, line_end):
    def saved(text):
        return "\ufeff" + text.replace("\n", line_end)

    assert parse(saved(header + body), ordinary=not header) == parse(header + body, ordinary=not header)
    assert parse_quiz(saved(quiz), path="p") == parse_quiz(quiz, path="p")


@given(
    soup("### A\n|> |- |1. |  |\t|text|![a](b)|<!-- a -->|%%a%%|\n```\na\n```\n|---|[OPTION END]"),
    st.sampled_from(["<!--\n{}\n-->", "%%\n{}\n%%", ":::qa-only\n{}\n:::", ":::qa-only\n{}", "%% {}"]),
    soup("### hunter2\n|> |- |    |hunter2|![a](hunter2)|[a]: hunter2|\n```\nhunter2\n```\n"),
)
def test_hidden_text_never_reaches_the_tutorial(before, wrapper, secret):
    assert "hunter2" not in repr(parse(f"{V2}{before}\n{wrapper.format(secret)}\n"))


SECRET_QUIZ = """\
[VALIDATE_1]
###Rule
exact-match
###Question
Why?
###Match
hunter2
###Grading
ai-judged
[VALIDATE_1]
[CODECHECK_1]
###Goal
Add.
###Hints
- Think.
###ReferenceSolution
hunter2
[CODECHECK_1]
[GRADING_CONTEXT]
###Domain
hunter2
"""


def test_no_single_typo_makes_a_secret_public():
    slips = [(0, typed) for typed in " #x:\n"] + [(1, typed) for typed in ("", " ", "x")]
    for position in range(len(SECRET_QUIZ)):
        for removed, typed in slips:
            text = SECRET_QUIZ[:position] + typed + SECRET_QUIZ[position + removed :]
            quiz, problems = parse_quiz(text, path="p")
            public = [problem.message for problem in problems]
            if quiz:
                public += [(q.question, q.options, "" if q.ai_judged else q.match) for q in quiz.questions]
                public += [(check.goal, check.hints, check.language) for check in quiz.code_checks]
            assert "hunter2" not in repr(public), text
