"""The tools that guide: progress, branches, learning paths and the event."""

import logging
from collections.abc import Mapping
from typing import Any

import anyio

from core.ledger.columns import now
from core.models.chat import ToolSpec
from serving.chat.page import EVENT
from serving.chat.tool import Tool, ToolContext, ToolResult
from serving.guide.branches import recommend
from serving.guide.event import SECTIONS, event_info
from serving.guide.history import read_history, read_learner
from serving.guide.path_request import PathRequest
from serving.guide.status import NO_HISTORY, summary

log = logging.getLogger(__name__)

DEFAULT_LIMIT, MAX_LIMIT = 10, 25
MAX_ARGUMENT_CHARACTERS = 1_000

USER_PROGRESS = ToolSpec(
    "getUserProgress",
    "Get this learner's unfinished tutorials and all that they have completed. Use it when they ask about"
    " their progress or where they left off, and before you recommend anything.",
    {
        "type": "object",
        "properties": {
            "limit": {
                "type": "integer",
                "minimum": 1,
                "maximum": MAX_LIMIT,
                "description": f"How many unfinished tutorials; {DEFAULT_LIMIT} by default.",
            }
        },
    },
)
BRANCH_RECOMMENDATION = ToolSpec(
    "getBranchRecommendation",
    "Find which branch of a tutorial or alternative of a mission fits this learner, and which steps they can"
    " skip. Give tutorialSlug, missionSlug or both. Confidence 0 means that the pick is only the default.",
    {
        "type": "object",
        "properties": {
            "tutorialSlug": {"type": "string"},
            "missionSlug": {"type": "string", "description": "A mission's or a group's slug."},
            "branchPointId": {"type": "string", "description": "Only this branch point of the tutorial."},
        },
    },
)
LEARNING_PATH = ToolSpec(
    "findLearningPath",
    "List in order what this learner should take to reach a tutorial, leaving out what they have finished."
    " Use it for what to learn before or after a tutorial, not for questions on a step or for code review.",
    {
        "type": "object",
        "properties": {
            "toSlug": {"type": "string", "description": "The slug of the tutorial to reach."},
            "fromSlug": {
                "type": "string",
                "description": "Only if the learner names a tutorial to start from.",
            },
        },
        "required": ["toSlug"],
    },
)
EVENT_INFO = ToolSpec(
    "getDevtoberfestInfo",
    "Get the facts of Devtoberfest: dates, status, terms, links, points, gameboard, activities, videos.",
    {"type": "object", "properties": {"section": {"type": "string", "enum": ["all", *SECTIONS]}}},
)


async def _user_progress(context: ToolContext, arguments: Mapping[str, Any]) -> ToolResult:
    given = arguments.get("limit")
    limit = int(min(max(given, 1), MAX_LIMIT)) if isinstance(given, int | float) else DEFAULT_LIMIT
    ledger = context.services.home.ledger
    try:
        history = await anyio.to_thread.run_sync(read_history, ledger, context.catalog, context.user.hash)
        return ToolResult(summary(history, context.catalog, limit))
    except Exception:
        log.exception("Reading a learner's progress failed.")
        return ToolResult(NO_HISTORY | {"error": "progress_failed"})


async def _branch_recommendation(context: ToolContext, arguments: Mapping[str, Any]) -> ToolResult:
    def answer() -> dict[str, Any]:
        learner = read_learner(context.services.home.ledger, context.catalog, context.user.hash)
        tutorial, mission = (_text(arguments, name).lower() for name in ("tutorialSlug", "missionSlug"))
        return recommend(context.catalog, learner, tutorial, mission, _text(arguments, "branchPointId"))

    return ToolResult(await anyio.to_thread.run_sync(answer))


async def _learning_path(context: ToolContext, arguments: Mapping[str, Any]) -> ToolResult:
    target, start = (_text(arguments, name).lower() for name in ("toSlug", "fromSlug"))
    path = PathRequest(context.services.home, context.catalog, context.user.hash, target, start or None)
    await path.find()
    return ToolResult(path.to_markdown())


async def _event_info(context: ToolContext, arguments: Mapping[str, Any]) -> ToolResult:
    if (event := context.catalog.event) is None:
        return ToolResult({"error": "devtoberfest_data_unavailable"})
    return ToolResult(event_info(event, _text(arguments, "section").lower(), now()))


def _text(arguments: Mapping[str, Any], name: str) -> str:
    value = arguments.get(name)
    return value.strip()[:MAX_ARGUMENT_CHARACTERS] if isinstance(value, str) else ""


TOOLS = (
    Tool(USER_PROGRESS, lambda context: context.page_kind != "admin", _user_progress),
    Tool(BRANCH_RECOMMENDATION, lambda context: context.settings.branching_enabled, _branch_recommendation),
    Tool(LEARNING_PATH, lambda context: context.settings.kg_path_between_enabled, _learning_path),
    Tool(EVENT_INFO, lambda context: context.page_kind == EVENT and bool(context.catalog.event), _event_info),
)
