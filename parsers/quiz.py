"""Reads a `rules.vr` quiz file. No message quotes an answer, a reference or the grading context."""

import re

from parsers.patterns import PatternError, compile_pattern
from parsers.quiz_blocks import SECTIONS, Block, read_blocks
from parsers.records import CodeCheck, Problem, Question, Quiz
from parsers.report import Report, run, suggestion

CHOICE_RULES = frozenset({"single-choice", "multiple-choice"})
RULES = CHOICE_RULES | {
    "exact-match",
    "exact-match-precise",
    "regex",
    "regex-begins-with",
    "regex-substring",
    "regex-with-id-exact-match",
    "http-status-check",
    "text",
}

_OPTION = re.compile(r"\s*+(?:[-*+]\s++)?\[\s*+([xX]?)\s*+\](.*)")
_BULLET = re.compile(r"\s*+(?:[-*+•]|\d{1,3}[.)])\s++(.*)")


def parse_quiz(text: str, *, path: str) -> tuple[Quiz | None, list[Problem]]:
    """The quiz is None exactly when a problem is an error."""
    return run(_read, text, path)


def _read(lines: list[str], report: Report) -> Quiz:
    blocks: dict[str, list[Block]] = {kind: [] for kind in SECTIONS}
    for block in read_blocks(lines, report):
        blocks[block.kind].append(block)
    if not any(map(str.strip, lines)):
        report.warn(1, "The quiz file is empty.")
    return Quiz(
        questions=tuple(_question(block, report) for block in blocks["VALIDATE"]),
        code_checks=tuple(_code_check(block, report) for block in blocks["CODECHECK"]),
        grading_context=_grading_context(blocks["GRADING_CONTEXT"], report),
    )


def _keyword(value: str) -> str:
    return re.sub(r"[\s_–-]+", "-", value.strip("`'\"").lower())


def _question(block: Block, report: Report) -> Question:
    ai_judged = "Grading" in block.sections
    if ai_judged and _keyword(block.value("Grading")) != "ai-judged":
        report.error(block.line_of("Grading"), "The only value of ###Grading is `ai-judged`.")
    rule = _keyword(block.value("Rule")) or ("text" if ai_judged else "")
    match = block.value("Match")
    options: dict[str, bool] = {}
    if not rule:
        report.error(block.line_of("Rule"), "The question has no ###Rule.")
    elif rule not in RULES:
        hint = suggestion(rule, RULES) or f" The types are {', '.join(sorted(RULES))}."
        report.error(block.line_of("Rule"), f"Unknown rule type.{hint}")
    if not match:
        report.error(block.line, "The question has no answer under ###Match.")
    elif rule in CHOICE_RULES:
        options = _options(block, rule, report)
        if ai_judged:
            report.warn(
                block.line_of("Grading"), "A choice question cannot be `ai-judged`; remove ###Grading."
            )
    elif rule == "regex":
        try:
            compile_pattern(match)
        except PatternError as fault:
            report.error(block.line_of("Match"), str(fault))
    elif "\n" in match and all(_OPTION.match(line) for line in match.split("\n") if line.strip()):
        report.warn(block.line_of("Rule"), "###Match lists options, but the rule is not a choice.")
    return Question(
        number=block.number,
        line=block.line,
        rule=rule,
        question=block.value("Question") or None,
        options=tuple(options),
        correct=tuple(option for option, marked in options.items() if marked),
        match="" if rule in CHOICE_RULES else match,
        ai_judged=ai_judged,
    )


def _options(block: Block, rule: str, report: Report) -> dict[str, bool]:
    options: dict[str, bool] = {}
    for number, line in enumerate(block.sections["Match"].lines, block.line_of("Match")):
        found = _OPTION.match(line)
        if found and (option := found[2].strip()):
            if option in options:
                complain = report.warn if options[option] == bool(found[1]) else report.error
                complain(number, "This option is listed twice.")
            options[option] = bool(found[1])
        elif line.strip():
            report.error(number, "Write each option on one line, after [x] if correct or [ ] if wrong.")
    marked = sum(options.values())
    if not marked:
        report.error(block.line, "The question has no correct answer; mark one with [x].")
    elif marked > 1 and rule == "single-choice":
        report.error(block.line, "Several options are marked; mark one, or use the rule multiple-choice.")
    return options


def _code_check(block: Block, report: Report) -> CodeCheck:
    if not block.value("Goal"):
        report.error(block.line, "The code check has no ###Goal.")
    if "\n" in block.value("Language"):
        report.error(block.line_of("Language"), "###Language takes one line; is a section name missing?")
    return CodeCheck(
        number=block.number,
        line=block.line,
        goal=block.value("Goal"),
        language=block.value("Language") or None,
        hints=_hints(block.value("Hints")),
        reference=block.value("ReferenceSolution") or None,
    )


def _hints(text: str) -> tuple[str, ...]:
    """One hint for each bullet, which may wrap; without bullets, one for each line."""
    hints: list[list[str]] = []
    in_bullet = False
    for line in filter(str.strip, text.split("\n")):
        if bullet := _BULLET.match(line):
            hints.append([bullet[1].strip()])
            in_bullet = True
        elif in_bullet:
            hints[-1].append(line.strip())
        else:
            hints.append([line.strip()])
    return tuple(filter(None, map(" ".join, hints)))


def _grading_context(blocks: list[Block], report: Report) -> str | None:
    for extra in blocks[1:]:
        report.warn(extra.line, "A quiz takes one [GRADING_CONTEXT]; this one is added to the first.")
    titles = {"Domain": "Domain", "GradingCriteria": "Grading criteria", "CommonMistakes": "Common mistakes"}
    parts = (
        f"{title}: {block.value(name)}"
        for block in blocks
        for name, title in titles.items()
        if block.value(name)
    )
    return "\n\n".join(parts) or None
