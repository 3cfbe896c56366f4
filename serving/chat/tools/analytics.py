"""`runSavedQuery`: the model names a saved query, and never writes SQL."""

import re
from collections.abc import Mapping
from typing import Any

import anyio

from core.models.chat import ToolSpec
from core.sql import quoted
from core.warehouse.reader import NoWarehouse, Warehouse, read_once
from serving.chat.tool import Tool, ToolContext, ToolResult

MOST_ROWS = 50

BUILT_IN = {
    "daily_spend": "tokens and dollars per day, feature and model, chat included",
    "daily_spend_validate_answer": "spend on grading answers, per day and model",
    "daily_spend_code_check": "spend on code checks, per day and model",
    "combined_daily_spend": "spend of both graders, per day",
    "top_tutorials_by_spend": "the tutorials whose answers cost most in the last 7 days",
    "verdict_distribution": "verdicts and errors in the last 7 days",
    "avoided_model_calls": "verdicts that needed no model",
    "hardest_questions": "the quiz questions that are failed most",
    "unanswered_by_tutorial": "how often chat found no step",
    "completions": "how many learners finish each tutorial, group and mission",
    "abandoned_steps": "the steps where learners give up",
}

SPEC = ToolSpec(
    "runSavedQuery",
    f"Get the first {MOST_ROWS} rows of a saved analytics query. A null cost is unknown, not zero. Names:\n"
    + "".join(f"{name}: {answers}\n" for name, answers in BUILT_IN.items())
    + 'The team may have added others; the name "?" lists them all.',
    {"type": "object", "properties": {"name": {"type": "string"}}, "required": ["name"]},
)


async def _run(context: ToolContext, arguments: Mapping[str, Any]) -> ToolResult:
    name = arguments.get("name")
    wanted = _words(name) if isinstance(name, str) else ()
    try:
        return await anyio.to_thread.run_sync(read_once, context.services.home, _read, wanted)
    except NoWarehouse as error:
        return ToolResult({"error": "no_warehouse", "message": str(error)})


def _read(warehouse: Warehouse, wanted: tuple[str, ...]) -> ToolResult:
    queries = [query for query in warehouse.saved_queries() if query.table_name]
    matches = [query for query in queries if _words(query.table_name or "") == wanted]
    matches += [query for query in queries if wanted and _words(query.name) == wanted]
    if not matches:
        available = {query.table_name: query.description for query in queries if not query.error}
        return ToolResult({"error": "unknown_query", "available": available})
    query = matches[0]
    if query.error or not query.table_name:
        return ToolResult({"error": "query_failed", "message": query.error})
    rows = warehouse.records(f"FROM {quoted(query.table_name)} LIMIT {MOST_ROWS}")
    result = {"name": query.name, "rows": rows, "totalRows": warehouse.row_count(query.table_name)}
    about = {"description": query.description, "refreshedAt": warehouse.refreshed_at.isoformat()}
    return ToolResult(result | about, {"type": "analytics-result", **result})


def _words(name: str) -> tuple[str, ...]:
    """A model retypes the case, dashes and brackets of a name as it likes."""
    return tuple(re.findall(r"[^\W_]+", name.casefold()))


TOOLS = (Tool(SPEC, lambda context: context.user.is_admin and context.page_kind == "admin", _run),)
