import pytest

from parsers.conditions import ConditionError, Learner, parse_condition
from parsers.records import Skip, SubStep
from tests.parsers.texts import V2, error_of, parse, read, step_body

LEARNER = Learner(
    completed=frozenset({"a"}), completed_missions=frozenset({"m"}), profile={"role": "student"}
)


def branch(key, group="db", extra="", body="### Sub\nText"):
    return f'[BRANCH_BEGIN group="{group}" key="{key}" label="L" {extra}]\n{body}\n[BRANCH_END]\n'


def test_adjacent_branches_belong_to_the_step_before_them():
    first = branch(
        "x", extra="condition=\"profile.role in ['student']\"", body="Lead\n### One\n1\n### Two\n2"
    )
    choose, after = read(f"{V2}### Choose\nPick.\n{first}\n{branch('y')}Done.\n### After\n").steps
    assert (choose.body, choose.branch_point.group, after.number) == ("Pick.\n\nDone.", "db", 2)
    x, y = choose.branch_point.branches
    assert x.steps == (SubStep(title="One", body="Lead\n\n1"), SubStep(title="Two", body="2"))
    assert (x.condition, y.key, y.condition) == ("profile.role in ['student']", "y", None)


def test_branch_markers_in_a_fence_are_text():
    assert step_body(f"```\n{branch('x')}```") == f"```\n{branch('x')}```"


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        (branch("x", body=branch("y")), 7, "nest"),
        ("[BRANCH_END]", 6, "no [BRANCH_BEGIN]"),
        (branch("x").replace("[BRANCH_END]", ""), 6, "never closed"),
        (branch(""), 6, "`key`"),
        (branch("x") + branch("x"), 10, "twice"),
        (branch("x") + branch("y", group="os"), 10, "group"),
        (branch("x") + "Text\n" + branch("y"), 11, "one choice"),
        (branch("x", body="Text"), 6, "sub-step"),
        (branch("x", extra='condition="a || b"'), 6, "condition"),
        (branch("x", extra='conditon="true"'), 6, "Did you mean condition?"),
    ],
)
def test_invalid_branches_are_errors(text, line, cause):
    problem = error_of(parse(f"{V2}### A\n{text}"))
    assert problem.line == line
    assert cause in problem.message


def test_a_comment_declares_a_skip_point():
    text = f'{V2}### A\n<!-- skipIf: !completed:a && true\n     skipLabel: "Skip: done" -->\nText\n### B\n'
    first, second = read(text).steps
    assert first.skip == Skip(condition="!completed:a && true", label="Skip: done")
    assert (first.body, second.skip) == ("Text", None)


def test_a_bad_skip_condition_is_kept_with_a_warning():
    tutorial, [problem] = parse(f"{V2}### A\n<!--\nskipIf: whenever\n-->\n")
    assert (tutorial.steps[0].skip.condition, problem.severity, problem.line) == ("whenever", "warning", 7)


@pytest.mark.parametrize(
    ("source", "holds"),
    [
        ("completed:A", True),
        ("completed:m", False),
        ("completedMission:m&&completed:a", True),
        ("profile.role == 'student' and !false", True),
        ("profile.role in ['developer', \"student\"]", True),
        ("profile.deployment == ''", False),
        ("!completed:a && false", False),
        ("!(completed:a && false)", True),
    ],
)
def test_conditions_hold_or_not(source, holds):
    assert parse_condition(source).holds(LEARNER) is holds


@pytest.mark.parametrize(
    "source",
    [
        "",
        "true || true",
        "(true",
        "true)",
        "completed:",
        "profile.role == x",
        "profile.role == '",
        "print('x')",
    ],
)
def test_other_expressions_are_refused(source):
    with pytest.raises(ConditionError):
        parse_condition(source)


def test_conditions_are_bounded():
    with pytest.raises(ConditionError, match="nested"):
        parse_condition("!" * 900 + "true")
    with pytest.raises(ConditionError, match="longer"):
        parse_condition("true && " * 900 + "true")
