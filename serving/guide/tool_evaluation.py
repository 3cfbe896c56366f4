"""Whether the configured model picks the right tool, given the chat's own prompt and tools.

The cases in tool_cases.jsonl are model-labelled.
"""

import json
from contextlib import aclosing, suppress
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from core.cases import read_cases
from core.catalog.reader import Catalog
from core.catalog.watcher import CatalogWatcher
from core.errors import StepwiseError
from core.home import Home
from core.ledger.settings import read_settings
from core.models.chat import ChatModel, ChatRequest, ContentFiltered, Message, ToolCall, ToolSpec
from core.models.meter import Purpose
from core.models.providers import Providers
from serving.auth.user import User
from serving.chat.page import read_page
from serving.chat.prompt import build_messages
from serving.chat.tool import ToolContext
from serving.chat.tools import offered_tools
from serving.chat.tools.guide import USER_PROGRESS
from serving.chat.turns import DEFAULT_MAX_TOKENS
from serving.guide.status import NO_HISTORY
from serving.services import Services

PASS_MARK = 0.9
CASES = Path(__file__).with_name("tool_cases.jsonl")

_GATES = ("rag_enabled", "code_check_enabled", "branching_enabled", "kg_path_between_enabled")
# Only on an admin page does the role change the prompt or the tools.
_ASKER = User(id="evaluation", hash="evaluation", is_admin=True)


class Case(Struct, frozen=True):
    """`{slug}`, `{topic}` and `{step}` are filled from the catalog. `expected` is null for no tool."""

    prompt: str
    expected: str | None
    page: dict[str, Any] = msgspec.field(default_factory=dict)


async def score_tools(home: Home) -> dict[str, Any]:
    async with aclosing(Providers(home)) as providers:
        evaluation = _Evaluation(Services(home, CatalogWatcher(home), providers))
        cases = [_filled(case, evaluation.catalog) for case in read_cases(CASES, Case)]
        results = [result for case in cases if (result := await evaluation.run(case))]
    correct = sum(result["picked"] == result["expected"] for result in results)
    return {
        "model": evaluation.model.name,
        "cases": len(results),
        "skipped": len(cases) - len(results),
        "correct": correct,
        "accuracy": round(correct / len(results), 3),
        "passed": correct / len(results) >= PASS_MARK,
        "tokens": evaluation.tokens,
        "results": results,
    }


class _Evaluation:
    def __init__(self, services: Services) -> None:
        self._services = services
        self._settings = msgspec.structs.replace(
            read_settings(services.home.ledger), **dict.fromkeys(_GATES, True)
        )
        self.catalog = Catalog.current(services.home)
        if (model := services.providers.chat_model(self._settings)) is None:
            raise StepwiseError("No chat model is configured; set OPENAI_API_KEY or OPENAI_BASE_URL.")
        self.model: ChatModel = model
        self.tokens = 0

    async def run(self, case: Case) -> dict[str, Any] | None:
        """None if this catalog cannot offer the expected tool, as for the event's without its file."""
        page = read_page(case.page, self.catalog, _ASKER)
        context = ToolContext(
            self._services, self.catalog, self._settings, _ASKER, "", page.scope, page.tutorial
        )
        tools = offered_tools(context)
        if case.expected and case.expected not in tools:
            return None
        specs = [tool.spec for tool in tools.values()]
        question = {"role": "user", "content": case.prompt}
        messages = build_messages(self._services.home.config, page, _ASKER, [question])
        calls = await self._ask(messages, specs)
        if case.expected and case.expected != USER_PROGRESS.name:
            # The persona has the model look at progress before it recommends, so that is no wrong pick.
            if calls and all(call.name == USER_PROGRESS.name for call in calls):
                calls = await self._ask([*messages, *_no_history(calls[0])], specs)
            calls = [call for call in calls if call.name != USER_PROGRESS.name] or calls
        return {"prompt": case.prompt, "expected": case.expected, "picked": calls[0].name if calls else None}

    async def _ask(self, messages: list[Message], specs: list[ToolSpec]) -> list[ToolCall]:
        max_tokens = self._settings.max_tokens or DEFAULT_MAX_TOKENS
        request = ChatRequest(messages, specs, self._settings.temperature, max_tokens)
        async with self._services.home.meter.chat(self.model.name, request, Purpose("evaluation")) as reply:
            with suppress(ContentFiltered):  # A refusal picks no tool.
                async for _ in self.model.stream(request, reply):
                    pass
        self.tokens += reply.usage.total if reply.usage else 0
        return list(reply.tool_calls)


def _no_history(call: ToolCall) -> list[Message]:
    asked = {"id": call.id, "type": "function", "function": {"name": call.name, "arguments": "{}"}}
    return [
        {"role": "assistant", "content": None, "tool_calls": [asked]},
        {"role": "tool", "tool_call_id": call.id, "content": json.dumps(NO_HISTORY)},
    ]


def _filled(case: Case, catalog: Catalog) -> Case:
    """The tutorial with most steps stands for the catalog."""
    pages = (
        catalog.page(card.slug) for card in sorted(catalog.tutorials.values(), key=lambda c: -c.step_count)
    )
    tutorial = next((page.tutorial for page in pages if page and not page.tutorial.scope), None)
    if tutorial is None:
        raise StepwiseError("The catalog has no tutorial outside the event to ask about.")
    step = max((step.title for step in tutorial.steps), key=len, default=tutorial.title)
    values = {"slug": tutorial.slug, "topic": tutorial.title, "step": step}
    page = {
        name: value.format(**values) if isinstance(value, str) else value for name, value in case.page.items()
    }
    return Case(case.prompt.format(**values), case.expected, page)
