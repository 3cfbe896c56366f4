"""The tools that the model may call."""

from serving.chat.page import EVENT
from serving.chat.tool import Tool, ToolContext
from serving.chat.tools import analytics, code, guide, search

EVENT_TOOLS = frozenset({"searchTutorials", "getDevtoberfestInfo"})


def offered_tools(context: ToolContext) -> dict[str, Tool]:
    """By name, and always in one order, since tools are part of what providers cache."""
    return {
        tool.spec.name: tool
        for tool in (*search.TOOLS, *guide.TOOLS, *code.TOOLS, *analytics.TOOLS)
        if (context.page_kind != EVENT or tool.spec.name in EVENT_TOOLS) and tool.is_offered(context)
    }
