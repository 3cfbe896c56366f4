import pytest

from parsers.patterns import PatternError, compile_pattern
from parsers.placement import place_quiz
from parsers.quiz import parse_quiz
from parsers.records import CodeCheck
from tests.parsers.texts import V1, V2, clean, error_of, read


def parse(text):
    return parse_quiz(text, path="rules.vr")


def block(number=1, rule="exact-match", match="hunter2", tail=""):
    marker = f"[VALIDATE_{number}]\n"
    return f"{marker}###Rule\n{rule}\n###Question\nWhy?\n###Match\n{match}\n{tail}{marker}"


def code_check(number=1, tail=""):
    return f"[CODECHECK_{number}]\n###Goal\nAdd.\n{tail}[CODECHECK_{number}]\n"


def test_options_are_read_however_they_are_ticked():
    text = block(rule="Multiple Choice", match="[X] a, <b>\n\n[] c ### d\n - [ x ] e\n[ ]f")
    [question] = clean(parse(text)).questions
    assert (question.options, question.correct) == (("a, <b>", "c ### d", "e", "f"), ("a, <b>", "e"))
    assert (question.rule, question.match) == ("multiple-choice", "")


def test_blocks_may_be_unclosed_repeat_a_number_and_lack_a_question():
    quiz = clean(parse(block(2) + block(2) + "[VALIDATE_3]\n###Rule\nregex\n###Match\na\n" + block(4)))
    assert [(q.number, q.line, q.question) for q in quiz.questions] == [
        (2, 1, "Why?"),
        (2, 9, "Why?"),
        (3, 17, None),
        (4, 22, "Why?"),
    ]
    assert not any(question.ai_judged for question in quiz.questions)


@pytest.mark.parametrize(
    "grading",
    ["###Grading\nai-judged", "###GRADING: AI-Judged", "### grading ai_judged", " ###Grading ai-judged"],
)
def test_grading_is_read_in_any_form(grading):
    [question] = clean(parse(block(tail=f"{grading}\n"))).questions
    assert (question.ai_judged, question.match) == (True, "hunter2")


@pytest.mark.parametrize("typed", [str.lower, str.upper, lambda text: text.replace("###", "### ")])
def test_case_and_spacing_of_names_do_not_matter(typed):
    [question] = clean(parse(typed(block()))).questions
    assert (question.question.lower(), question.match.lower()) == ("why?", "hunter2")


def test_no_break_spaces_in_an_answer_are_spaces():
    assert clean(parse(block(match="git\u00a0pull"))).questions[0].match == "git pull"


def test_a_code_check_and_the_grading_context_are_read():
    reference = "# Hints\n### add them\n[validation]\n```\n### Goal\n```"
    quiz = clean(
        parse(
            code_check(
                2,
                f"###Language\npython\n###Hints\n- One\n  more\n* Two\n###Reference Solution\n{reference}\n",
            )
            + "[GRADING_CONTEXT]\n###Domain\nMaths\n###Grading Criteria\nBe exact.\n[GRADING_CONTEXT]"
        )
    )
    assert quiz.code_checks == (
        CodeCheck(
            number=2, line=1, goal="Add.", language="python", hints=("One more", "Two"), reference=reference
        ),
    )
    assert quiz.grading_context == "Domain: Maths\n\nGrading criteria: Be exact."


@pytest.mark.parametrize(
    ("text", "line"),
    [
        (block(match=""), 1),
        (block(rule="hunter2"), 2),
        (block(rule="single-choice", match="[ ] hunter2"), 1),
        (block(rule="single-choice", match="[x] hunter2\n[x] b"), 1),
        (block(rule="single-choice", match="[x] a\n(x) hunter2"), 8),
        (block(rule="regex", match="hunter2("), 6),
        (block(tail="###Grading\nhunter2\n"), 8),
        (block(tail="###Grading\n"), 8),
        (block(tail="###Gradng\nai-judged\n"), 8),
        (block(tail="##Grading: ai-judged\n"), 8),
        (block(tail="Grading\nai-judged\n"), 8),
        (block(tail="ai-judged\n"), 8),
        (block(tail="###hunter2\n"), 8),
        (block(tail="###Match\nhunter2\n"), 8),
        (block(tail="[VALIDAT_2]\n"), 8),
        (block() + "###Grading\nai-judged\n", 8),
        (block() + "[VALIDATE_]\n", 9),
        (block().replace("###Match", "### Mach"), 6),
        (code_check(tail="### Model answer\nhunter2\n"), 4),
        (code_check(tail="**Reference solution:**\nhunter2\n"), 4),
        (code_check(tail="###ReferenceSolution\nx\n### Hints\nhunter2\n"), 6),
        (code_check(tail="[GRADING_CONTXT]\nhunter2\n"), 4),
        ("[CODECHECK_1]\n###ReferenceSolution\nhunter2\n", 1),
    ],
)
def test_faults_are_errors_that_name_the_line_and_keep_the_secret(text, line):
    result = parse(text)
    assert error_of(result).line == line
    assert "hunter" not in repr(result)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("\n", "empty"),
        ("[AUTOAUTHOR_ALL:mcq]", "Generated"),
        ("[AUTOAUTHOR_VIDEO_2 url=https://example.com/v]", "Generated"),
        ("###Rule\nexact-match\n###Match\nx", "no step"),
    ],
)
def test_what_yields_no_question_draws_a_warning(text, cause):
    quiz, [problem] = parse(text)
    assert (quiz.questions, problem.severity) == ((), "warning")
    assert cause in problem.message


def test_an_ai_judged_choice_draws_a_warning():
    quiz, [problem] = parse(block(rule="single-choice", match="[x] a", tail="###Grading: ai-judged\n"))
    assert (quiz.questions[0].ai_judged, problem.line) == (True, 8)


def place(quiz, tutorial):
    placed, problems = place_quiz(clean(parse(quiz)), read(tutorial), path="rules.vr")
    return [item.number for item in placed.questions + placed.code_checks], len(problems)


def test_v1_questions_follow_their_markers():
    steps = (
        "[ACCORDION-BEGIN [1](A)]\n[ACCORDION-END]\n[ACCORDION-BEGIN [2](B)]\n[VALIDATE_1]\n[ACCORDION-END]"
    )
    assert place(block(1) + block(2) + code_check(1), V1 + steps) == ([2, 1], 1)


def test_v2_questions_follow_position_and_fall_back_to_test_yourself():
    steps = "### A\n### Test yourself\n[VALIDATE_1]\n### Test Yourself!\n### D\n"
    quiz = block(9) + block(1) + block(2, rule="http-status-check") + code_check(4) + code_check(4)
    assert place(quiz, V2 + steps) == ([1, 3, 4], 3)


@pytest.mark.parametrize(
    ("pattern", "passes", "fails"),
    [
        (r"\Qa.b(\E\d", "a.b(1", "axb(1"),
        (r"^\p{Alpha}\p{Punct}\P{Digit}$", "a$b", "é$b"),
        (r"^\p{L}\w\z", "éa", "éé"),
        (r"[a-z&&[^b]]", "a", "b"),
        (r"^[a||b\s]$", "|", "c"),
        (r"(?i)(?<w>ab)\k<w>\Z", "abAB\n", "abAB!"),
        (r"(?x) a \x{62} # note", "ab", "a b"),
        (r"\0101\h{2,3}+x", "A \tx", "A x"),
        (r"a{e<=1}", "a{e<=1}", "b"),
    ],
)
def test_patterns_mean_what_they_do_in_java(pattern, passes, fails):
    assert compile_pattern(pattern).search(passes)
    assert not compile_pattern(pattern).search(fails)


@pytest.mark.parametrize(
    "pattern",
    [
        "((a{999}){999}){999}",
        "(?x)(a{999}) {999}",
        "(" * 25 + "a" + ")+" * 25,
        "(" * 999,
        "(?R)",
        "[a",
        "*",
        "\\",
    ],
)
def test_invalid_and_explosive_patterns_are_refused(pattern):
    with pytest.raises(PatternError):
        compile_pattern(pattern)
