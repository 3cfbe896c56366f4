"""Which branch, alternative or skip fits a learner."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

from core.catalog.reader import Catalog
from core.learning.outline import Position
from parsers.conditions import ConditionError, Learner, parse_condition
from parsers.records import BranchPoint, Item, Skip
from serving.guide.graph import outline_of

MAX_KEY_CHARACTERS = 40


def recommend(
    catalog: Catalog, learner: Learner, tutorial_slug: str, mission_slug: str, branch_point_id: str
) -> dict[str, Any]:
    """An empty string is an argument that was not given. `mission_slug` may name a group too."""
    if branch_point_id and not tutorial_slug:
        return {"error": "branchPointId requires tutorialSlug"}
    if not (tutorial_slug or mission_slug):
        return {"error": "requires_at_least_one_of: tutorialSlug, missionSlug"}
    page = catalog.page(tutorial_slug)
    steps = page.tutorial.steps if page else ()
    points = [_branch_point(step.number, step.branch_point, learner) for step in steps if step.branch_point]
    skips = [_skip_point(step.number, step.skip, learner) for step in steps if step.skip]
    if branch_point_id:
        points = [point for point in points if point["id"].lower() == branch_point_id.lower()]
        if not points:
            return {"error": f"unknown_branch_point: {branch_point_id}"}

    outline = outline_of(catalog)
    key = next(
        (key for key in [("mission", mission_slug), ("group", mission_slug)] if key in outline.stages), None
    )
    positions = outline.positions(key) if key else []
    groups = [_alt_group(catalog, position, learner) for position in positions if position[0].alt_key]

    result: dict[str, Any] = {"branchPoints": points, "altGroups": groups, "skipPoints": skips}
    if mission_slug and not groups:
        result["note"] = "mission_has_no_alt_groups" if key else "mission_not_found"
    elif tutorial_slug and not (points or skips):
        result["note"] = "tutorial_has_no_branches"
    return result


def first_true(conditions: Iterable[str | None], learner: Learner) -> int | None:
    holding = (
        index for index, each in enumerate(conditions) if each and parse_condition(each).holds(learner)
    )
    return next(holding, None)


def _choice(
    branches: Sequence[dict[str, str]], conditions: Sequence[str | None], learner: Learner
) -> dict[str, Any]:
    index = first_true(conditions, learner)
    return {
        "picked": branches[index or 0]["key"],
        "reason": {"kind": "default"}
        if index is None
        else {"kind": "condition", "source": conditions[index]},
        "confidence": 0 if index is None else 1,
        "allBranches": branches,
    }


def _branch_point(step_number: int, point: BranchPoint, learner: Learner) -> dict[str, Any]:
    branches = [{"key": branch.key, "label": branch.label} for branch in point.branches]
    conditions = [branch.condition for branch in point.branches]
    return {"id": f"{step_number}-{point.group}", **_choice(branches, conditions, learner)}


def _alt_group(catalog: Catalog, position: Position, learner: Learner) -> dict[str, Any]:
    labels: dict[str, str] = {}
    for number, item in enumerate(position, 1):
        label = item.alt_label or _title(catalog, item)
        key = "-".join(re.findall(r"[^\W_]+", label.lower()))[:MAX_KEY_CHARACTERS].rstrip("-")
        # Labels such as "C" and "C++" would share a key.
        while not key or key in labels:
            key, number = f"{key[: MAX_KEY_CHARACTERS - 6]}-{number}".lstrip("-"), number + 1
        labels[key] = label
    branches = [{"key": key, "label": label} for key, label in labels.items()]
    order, group_key = position[0].order, position[0].alt_key
    choice = _choice(branches, [item.alt_condition for item in position], learner)
    return {"id": f"{order}-{group_key}", "groupKey": group_key, **choice}


def _title(catalog: Catalog, item: Item) -> str:
    if item.kind == "group":
        return catalog.collections["group", item.slug].title
    return catalog.tutorials[item.slug].title


def _skip_point(step_number: int, skip: Skip, learner: Learner) -> dict[str, Any]:
    try:
        holds = parse_condition(skip.condition).holds(learner)
        reason = {"kind": "condition", "source": skip.condition}
    except ConditionError as fault:
        holds, reason = False, {"kind": "parse-error", "message": str(fault)}
    wording = {"skipLabel": skip.label, "skipReason": skip.reason}
    return {"stepNumber": step_number, "skip": holds, "reason": reason} | {
        name: text for name, text in wording.items() if text
    }
