"""Branch blocks and skip comments: the two ways in which a step adapts to its learner."""

import re
import textwrap
from dataclasses import dataclass, field

from parsers.conditions import condition_fault
from parsers.document import Document, Heading
from parsers.inline import clean_title, decode_entities
from parsers.markers import BRANCH_BEGIN, BRANCH_END
from parsers.records import Branch, BranchPoint, Skip, SubStep
from parsers.report import Report, Unreadable, suggestion
from parsers.yaml_tree import load_yaml

_REQUIRED = ("group", "key", "label")
_ATTRIBUTES = (*_REQUIRED, "condition")
_ATTRIBUTE = re.compile(r"""\s*+(\w++)\s*+=\s*+(?:"([^"]*+)"|'([^']*+)'|“([^”]*+)”|([\w.-]++))""")
_SKIP_KEY = re.compile(r"(?im)^[ \t]*+skip_?if *+:")


@dataclass(slots=True)
class BranchBlock:
    """The rows from a `[BRANCH_BEGIN]` to its `[BRANCH_END]`."""

    rows: range
    attributes: dict[str, str]
    headings: list[Heading] = field(default_factory=list)


def find_branch_blocks(document: Document, report: Report) -> list[BranchBlock]:
    blocks = []
    opened: BranchBlock | None = None
    sub_steps = {head.row: head for head in document.headings if head.level == 3 and head.top_level}
    for row in sorted(document.markers.keys() | sub_steps.keys()):
        marker = document.markers.get(row, "")
        if begin := BRANCH_BEGIN.match(marker):
            if opened:
                raise Unreadable(
                    row + 1, f"Branches cannot nest; close the one on line {opened.rows.start + 1} first."
                )
            opened = BranchBlock(range(row, row), _attributes(begin[1], row + 1, report))
        elif BRANCH_END.match(marker):
            if not opened:
                raise Unreadable(row + 1, "[BRANCH_END] has no [BRANCH_BEGIN] before it.")
            opened.rows = range(opened.rows.start, row + 1)
            blocks.append(opened)
            opened = None
        elif opened and row in sub_steps:
            opened.headings.append(sub_steps[row])
    if opened:
        raise Unreadable(opened.rows.start + 1, "[BRANCH_BEGIN] is never closed by [BRANCH_END].")
    return blocks


def _attributes(text: str, line: int, report: Report) -> dict[str, str]:
    attributes: dict[str, str] = {}
    position = 0
    while found := _ATTRIBUTE.match(text, position):
        name, position = found[1].lower(), found.end()
        if name not in _ATTRIBUTES:
            report.error(line, f"A branch has no attribute `{name[:60]}`.{suggestion(name, _ATTRIBUTES)}")
        elif name in attributes:
            report.error(line, f"The branch gives `{name}` twice.")
        attributes[name] = decode_entities("".join(filter(None, found.groups()[1:]))).strip()
    if text[position:].strip() != "]":
        raise Unreadable(line, 'Write the marker as [BRANCH_BEGIN group="…" key="…" label="…"] on one line.')
    if missing := [f"`{name}`" for name in _REQUIRED if not attributes.get(name)]:
        raise Unreadable(line, f"The branch lacks {' and '.join(missing)}.")
    if attributes.get("condition") and (fault := condition_fault(attributes["condition"])):
        report.error(line, fault)
    return attributes


def branch_point(document: Document, blocks: list[BranchBlock], report: Report) -> BranchPoint:
    """The choice that the blocks of one step offer."""
    group = blocks[0].attributes["group"]
    branches: dict[str, Branch] = {}
    previous_end = blocks[0].rows.start
    for block in blocks:
        line, key = block.rows.start + 1, block.attributes["key"]
        if document.markdown(range(previous_end, block.rows.start)):
            report.error(
                line, "A step has one choice of branches; move the text between them, or add a step."
            )
        elif block.attributes["group"] != group:
            report.error(line, f"This branch must be in the group `{group[:60]}`, like the one before it.")
        elif key in branches:
            report.error(line, f"The branch key `{key[:60]}` is used twice.")
        if not block.headings:
            report.error(line, "A branch needs at least one `###` sub-step.")
        branches[key] = Branch(
            key=key,
            label=block.attributes["label"],
            condition=block.attributes.get("condition") or None,
            steps=_sub_steps(document, block),
        )
        previous_end = block.rows.stop
    return BranchPoint(group=group, branches=tuple(branches.values()))


def _sub_steps(document: Document, block: BranchBlock) -> tuple[SubStep, ...]:
    """Text above the first heading opens the first sub-step."""
    steps: list[SubStep] = []
    ends = [heading.row for heading in block.headings[1:]] + [block.rows.stop]
    for heading, end in zip(block.headings, ends, strict=False):
        lead = range(0) if steps else range(block.rows.start, heading.row)
        body = document.markdown(lead, range(heading.row + 1, end))
        steps.append(SubStep(title=clean_title(heading.text, heading.row + 1), body=body))
    return tuple(steps)


def read_skip(comments: list[tuple[int, str]], report: Report) -> Skip | None:
    """The skip point that one of a step's comments declares."""
    for row, comment in comments:
        if not _SKIP_KEY.search(comment):
            continue
        first, _, rest = comment.partition("\n")
        try:
            keys = load_yaml(f"{first.strip()}\n{textwrap.dedent(rest)}", report, first_line=row + 1)
            condition, label, reason = (keys.text(key) for key in ("skipIf", "skipLabel", "skipReason"))
        except Unreadable as unreadable:
            report.warn(unreadable.line, f"The skip comment is ignored. {unreadable}")
            continue
        if fault := condition_fault(condition):
            report.warn(keys.get("skipIf").line, f"This step will never be skipped. {fault}")
        return Skip(condition=condition, label=label or None, reason=reason or None)
    return None
