"""Asking the model for a verdict, and making what it says fit to show."""

import json
import logging
import re
from dataclasses import dataclass
from typing import Any, Literal

from core.grading.exercises import Case
from core.grading.feedback import VERDICTS, Feedback
from core.models.chat import ChatModel, ChatRequest, ProviderError, ProviderSetupError, Reply, ToolSpec, Usage
from core.models.meter import Meter, Purpose

log = logging.getLogger(__name__)

# A verdict takes about 150; the rest is room for a reasoning model to think.
MAX_TOKENS = 2_000
MAX_REPLY_CHARACTERS = 50_000

_FENCED = re.compile(r"```(?:json)?(.*)```", re.DOTALL)

Failure = Literal["upstream", "schema"]


@dataclass(frozen=True)
class Judgement:
    """Feedback, or why there is none. Either way the tokens are spent."""

    result: Feedback | Failure
    usage: Usage

    @property
    def feedback(self) -> Feedback | None:
        return self.result if isinstance(self.result, Feedback) else None


class _Unusable(Exception):
    def __init__(self, reason: Failure, code: str) -> None:
        self.reason, self.code = reason, code


async def judge(
    model: ChatModel, meter: Meter, case: Case, purpose: Purpose, daily_budget: int | None = None
) -> Judgement:
    """One metered call. Raises BudgetExhausted before making it."""
    tool, reply = case.prompt.tool, Reply()
    # The tool is named in the request as well, so that an estimate of its tokens counts the schema.
    request = ChatRequest(case.messages, tools=[tool], max_tokens=MAX_TOKENS)
    try:
        async with meter.chat(model.name, request, purpose, daily_budget) as reply:
            await model.fill(request, tool, reply)
        feedback = _feedback(_arguments(reply, tool), tool)
    except (ProviderError, ProviderSetupError) as error:
        # The message of either is safe to log; only the body can echo the prompt.
        log.warning("Grading request %s got no verdict: %s", purpose.request_id, error)
        return Judgement("upstream", reply.usage or Usage())
    except _Unusable as error:
        log.warning("Grading request %s got no verdict (code %s).", purpose.request_id, error.code)
        return Judgement(error.reason, reply.usage or Usage())
    return Judgement(await _fit_to_show(feedback, case), reply.usage or Usage())


def _arguments(reply: Reply, tool: ToolSpec) -> object:
    """Servers that enforce a schema in place of the call put the object in the text."""
    if reply.finish_reason == "length":
        raise _Unusable("upstream", "cut_off")
    candidates = {call.arguments for call in reply.tool_calls if call.name == tool.name} or {reply.text}
    if len(candidates) > 1:
        raise _Unusable("schema", "several_verdicts")
    if len(text := candidates.pop().strip()) > MAX_REPLY_CHARACTERS:
        raise _Unusable("schema", "reply_too_large")
    try:
        return json.loads(fenced[1] if (fenced := _FENCED.fullmatch(text)) else text, strict=False)
    except (ValueError, RecursionError):
        raise _Unusable("upstream", "not_json") from None


def _feedback(fields: object, tool: ToolSpec) -> Feedback:
    if not isinstance(fields, dict) or not isinstance(fields.get("summary"), str):
        raise _Unusable("schema", "wrong_shape")
    verdict = next((each for each in VERDICTS if each == str(fields.get("verdict")).strip().lower()), None)
    if verdict is None:
        raise _Unusable("schema", "unknown_verdict")
    asked_for = {name: value for name, value in fields.items() if name in tool.parameters["properties"]}
    advice = _strings([asked_for.get("hint")]) + _strings(asked_for.get("suggestions"))
    strengths = _strings(asked_for.get("correctAspects"))
    return Feedback(
        verdict,
        fields["summary"].strip(),
        advice=() if verdict == "pass" else advice,
        strengths=() if verdict == "fail" else strengths,
    )


def _strings(items: object) -> tuple[str, ...]:
    if items is None:
        return ()
    if not isinstance(items, list) or not all(isinstance(item, str | None) for item in items):
        raise _Unusable("schema", "wrong_shape")
    return tuple(item.strip() for item in items if item and item.strip())[:3]


async def _fit_to_show(feedback: Feedback, case: Case) -> Feedback:
    """Guarded whole, since a cut could hide a leak from the guard, and again if cut, which could make one."""
    whole = await case.secrets.redact(feedback.texts)
    lengths = _lengths(feedback, case.prompt.tool.parameters["properties"])
    cut = tuple(map(_shortened, whole, lengths))
    return feedback.with_texts(cut if cut == whole else await case.secrets.redact(cut))


def _lengths(feedback: Feedback, fields: dict[str, Any]) -> list[int]:
    strengths = [fields["correctAspects"]["items"] for _ in feedback.strengths]
    advice = [fields.get("hint") or fields["suggestions"]["items"] for _ in feedback.advice]
    return [field["maxLength"] for field in (fields["summary"], *strengths, *advice)]


def _shortened(text: str, length: int) -> str:
    if len(text) <= length:
        return text
    head = text[: length - 1]
    last_space = head.rfind(" ", length // 2)
    return (head[:last_space] if last_space > 0 else head).rstrip() + "…"
