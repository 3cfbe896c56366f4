"""`checkCode`: the code check, asked for in chat. The chat model sees only what the learner would."""

from collections.abc import Mapping
from typing import Any

from core.models.chat import ToolSpec
from serving.chat.tool import Tool, ToolContext, ToolResult
from serving.errors import ApiError
from serving.grading.bodies import read_code
from serving.grading.grader import grade

CHECK_CODE = ToolSpec(
    "checkCode",
    "Grade code that the learner has pasted against the coding exercise of a tutorial step. Use it only when"
    " they want that code checked and you know the tutorial and the step. Pass the code exactly as pasted.",
    {
        "type": "object",
        "properties": {
            "tutorialSlug": {"type": "string"},
            "stepNumber": {"type": "integer", "minimum": 1},
            "submittedCode": {"type": "string"},
            "language": {"type": "string", "description": "Only if the learner names one."},
        },
        "required": ["tutorialSlug", "stepNumber", "submittedCode"],
    },
)


async def _check_code(context: ToolContext, arguments: Mapping[str, Any]) -> ToolResult:
    try:
        return ToolResult(await grade(context.services, context.catalog, context.user, read_code(arguments)))
    except ApiError as refusal:
        details = dict(refusal.body)
        return ToolResult({"verdict": "error", "errorReason": details.pop("error"), **details})


TOOLS = (Tool(CHECK_CODE, lambda context: context.settings.code_check_enabled, _check_code),)
