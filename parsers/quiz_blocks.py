"""Divides a quiz file into blocks and sections.

Which section a line falls into decides whether it is published. So a line that looks like a mistyped marker
or section name is never taken for text: it is read as meant, or it is an error. No message quotes the file.
"""

import re
from dataclasses import dataclass, field

from parsers.limits import MAX_QUIZ_BLOCKS
from parsers.report import Report, Unreadable, closest, suggestion

SECTIONS = {
    "VALIDATE": ("Rule", "Question", "Match", "Grading"),
    "CODECHECK": ("Goal", "Language", "Hints", "ReferenceSolution"),
    "GRADING_CONTEXT": ("Domain", "GradingCriteria", "CommonMistakes"),
}
_NAMES = {name.lower(): name for names in SECTIONS.values() for name in names}
_ALWAYS_SECRET = {"ReferenceSolution", *SECTIONS["GRADING_CONTEXT"]}
_SHOWN = {"Question", "Goal", "Language", "Hints"}
_OTHER_NAMES_FOR_SECRETS = ("Answer", "CorrectAnswer", "Solution", "Reference", "ReferenceAnswer")

_MARKER = re.compile(
    r"(?i)\[ *+(?P<end>/|END[ _-])?(?:(?P<kind>VALIDATE|CODE[ _-]?CHECK)[ _-]*+(?P<number>[0-9]{1,6})"
    r"|GRADING[ _-]?CONTEXT) *+\]"
)
_AUTOAUTHOR = re.compile(r"(?i)\[AUTOAUTHOR_(?:VIDEO_)?(?:\d++|ALL)\b.*\]")
_MARKER_LIKE = re.compile(r"[\\*`#(\[{<! /-]*+([A-Za-z][A-Za-z_ \\-]{4,24}+)(\d*+) *+(\]?)")
_LABEL = re.compile(r"(#*+)(\s*+)[*_`]*+([A-Za-z][A-Za-z _-]{0,40}+)[*`]*+(?::[*`]*+(.*)|[\s#]*+)")
_ONE_WORD_VALUE = re.compile(r"(?i)###(rule|language| ?grading)\s++(?!criteria|:)(\S++)")
_AI_JUDGED = re.compile(r"(?i)\bai[ _-]?judged\b")
_RUN_ON_SECTION = re.compile(r"(?i)(?:ReferenceSolution|# ?Reference Solution|# ?Grading)(?::|$)")


@dataclass(slots=True)
class Section:
    name: str
    line: int
    spaced: bool
    lines: list[str]
    filled: bool
    in_fence: bool = False

    @property
    def value(self) -> str:
        return "\n".join(self.lines).strip()


@dataclass(slots=True)
class Block:
    kind: str
    number: int
    line: int
    sections: dict[str, Section] = field(default_factory=dict)

    def value(self, name: str) -> str:
        return self.sections[name].value if name in self.sections else ""

    def line_of(self, name: str) -> int:
        return self.sections[name].line if name in self.sections else self.line


def read_blocks(lines: list[str], report: Report) -> list[Block]:
    reader = _Reader(report)
    for number, line in enumerate(lines, 1):
        # No learner can type the no-break spaces that come with pasted text.
        reader.read(number, line.replace("\u00a0", " "))
    return reader.blocks


class _Reader:
    def __init__(self, report: Report) -> None:
        self.report = report
        self.blocks: list[Block] = []
        self.block: Block | None = None
        self.section: Section | None = None
        self.just_closed: Block | None = None

    def read(self, number: int, line: str) -> None:
        text = line.strip()
        if marker := _MARKER.fullmatch(text):
            self.mark(number, marker)
        elif _AUTOAUTHOR.fullmatch(text):
            self.report.warn(number, "Generated questions are not supported; write a [VALIDATE_N] block.")
            self.block = self.section = self.just_closed = None
        elif named := self.section_named(text):
            self.open_section(number, *named)
        else:
            if text:
                self.refuse_lookalike(number, text)
            if self.section:
                self.section.lines.append(line)
                self.section.filled |= bool(text)
                self.section.in_fence ^= text.startswith(("```", "~~~")) and text.count("```") < 2
            elif text:
                self.report.warn(number, "This text is in no section and is ignored.")

    def mark(self, line: int, marker: re.Match[str]) -> None:
        kind = re.sub("[ _-]", "", marker["kind"].upper()) if marker["kind"] else "GRADING_CONTEXT"
        number = int(marker["number"] or 0)
        if marker["end"] or (self.block and (self.block.kind, self.block.number) == (kind, number)):
            self.just_closed, self.block = Block(kind, number, line), None
        else:
            self.open_block(Block(kind, number, line))
        self.section = None

    def open_block(self, block: Block) -> None:
        if len(self.blocks) == MAX_QUIZ_BLOCKS:
            raise Unreadable(block.line, f"The quiz has more than the limit of {MAX_QUIZ_BLOCKS} blocks.")
        self.blocks.append(block)
        self.block, self.just_closed = block, None

    def section_named(self, text: str) -> tuple[str, bool, str] | None:
        """The section that the line opens, whether a space precedes its name, and any value beside it."""
        if short := _ONE_WORD_VALUE.fullmatch(text):
            return _NAMES[_letters(short[1])], False, short[2]
        label = _LABEL.fullmatch(text)
        name = _NAMES.get(_letters(label[3])) if label and label[1] == "###" else None
        if not label or not name:
            return None
        if label[2] and self.section and self.section.in_fence and self.section.name in _ALWAYS_SECRET:
            return None
        return name, bool(label[2]), label[4] or ""

    def open_section(self, line: int, name: str, spaced: bool, value: str) -> None:
        previous = self.section
        if (
            spaced
            and name in _SHOWN
            and previous
            and previous.name not in {*_SHOWN, "Rule"}
            and not previous.spaced
        ):
            raise Unreadable(
                line, f"This may be a section or part of the answer; for a section write ###{name}."
            )
        if self.just_closed:
            # Two blocks with one number may share the marker between them.
            self.report.warn(line, "This section follows a closing marker, and is read as a new block.")
            self.open_block(self.just_closed)
        self.section = Section(name, line, spaced, [value], filled=bool(value.strip()))
        if not self.block:
            if name == "Rule" or not previous:
                self.report.warn(line, "This question belongs to no step; put it between [VALIDATE_N] lines.")
        elif name not in SECTIONS[self.block.kind]:
            raise Unreadable(line, f"###{name} does not belong in the {self.block.kind} block above it.")
        elif name in self.block.sections:
            raise Unreadable(line, f"The block has a second ###{name}; is a marker missing above it?")
        else:
            self.block.sections[name] = self.section

    def refuse_lookalike(self, line: int, text: str) -> None:
        if _resembles_marker(text):
            raise Unreadable(
                line,
                "Unknown marker; write [VALIDATE_N], [CODECHECK_N] or [GRADING_CONTEXT] alone on its line.",
            )
        name = self.section.name if self.section else ""
        in_fence = bool(self.section and self.section.in_fence)
        if name in _ALWAYS_SECRET and (in_fence or not re.match(r"###[A-Za-z]", text)):
            return
        label = _LABEL.fullmatch(text)
        word = _letters(label[3] if label else text[:40])
        if re.match(r"###[A-Za-z]", text) or self.resembles_section(text, word, label, in_fence):
            hint = suggestion(f"###{word}", (f"###{known}" for known in _NAMES.values()))
            raise Unreadable(line, f"Unknown section name.{hint}")
        if _RUN_ON_SECTION.search(text):
            raise Unreadable(line, "A section name must start its own line, after `###`.")
        # It may be the answer itself, or one of the options.
        is_answer = name == "Match" and (text.startswith(("[", "- [")) or not self.has_value())
        if name not in {"Grading", *_SHOWN, *_ALWAYS_SECRET} and not is_answer and _AI_JUDGED.search(text):
            raise Unreadable(line, "`ai-judged` must come under ###Grading, inside its block.")

    def resembles_section(self, text: str, word: str, label: re.Match[str] | None, in_fence: bool) -> bool:
        in_code_check = self.block is not None and self.block.kind == "CODECHECK"
        if in_code_check and text.startswith("##") and not in_fence:
            return True  # Whatever it is called, the solution may be under it.
        if text.startswith("##") or (label and label[1] and not in_fence):
            return bool(closest(word, [*_NAMES.values(), *_OTHER_NAMES_FOR_SECRETS], 0.8))
        if not label or text.startswith("#"):
            return False
        if in_code_check:
            return bool(closest(word, ["ReferenceSolution"], 0.85)) or word == "solution"
        return word == "grading" and (not label[4] or "judg" in label[4].lower()) and self.has_value()

    def has_value(self) -> bool:
        return not self.section or self.section.filled


def _letters(text: str) -> str:
    return re.sub("[^a-z]", "", text.lower())


def _resembles_marker(text: str) -> bool:
    """Close to a marker's name and dressed like one, unlike `[validation]` or `validate(x)` in an answer."""
    found = _MARKER_LIKE.match(text)
    if not found:
        return False
    word, number, closed = found.groups()
    opened = "[" in text[: found.start(1)]
    alone = not text[found.end() :].strip("*`)}> ")
    dressed = (opened and (word.isupper() or bool(number))) or (
        alone and ((word.isupper() and "_" in word) or bool(closed and (number or "_" in word)))
    )
    return dressed and bool(
        closest(_letters(word), ["validate", "codecheck", "gradingcontext", "autoauthor"], 0.8)
    )
