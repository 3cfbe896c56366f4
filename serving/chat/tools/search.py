"""`searchTutorials` and `getRelevantSteps`."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal

import anyio
import msgspec

from core.catalog.records import Card
from core.ledger.database import LedgerUnavailable
from core.ledger.settings import read_settings
from core.models.chat import ToolSpec
from serving.chat.failures import log_failure
from serving.chat.retrieval import citations_frame, find_steps, for_model
from serving.chat.tool import Tool, ToolContext, ToolResult
from serving.guide.history import read_history


class SearchArguments(msgspec.Struct):
    query: Annotated[str, msgspec.Meta(pattern=r"\S")]
    tags: Annotated[list[str], msgspec.Meta(max_length=20)] | None = None
    type: Literal["tutorial", "mission", "group"] | None = None


async def search_tutorials(context: ToolContext, arguments: Mapping[str, Any]) -> ToolResult:
    try:
        wanted = msgspec.convert(arguments, SearchArguments)
    except msgspec.ValidationError:
        return _failure("invalid_args")
    try:
        items = await anyio.to_thread.run_sync(_find_cards, context, wanted)
    except Exception as error:
        log_failure(context, "searchTutorials", error)
        return _failure("search_failed")
    return ToolResult(items, {"type": "tutorial-cards", "items": items} if items else None)


async def get_relevant_steps(context: ToolContext, arguments: Mapping[str, Any]) -> ToolResult:
    question = arguments.get("question")
    if not isinstance(question, str) or not question.strip():
        return _failure("invalid_args")
    if await anyio.to_thread.run_sync(_switched_off_meanwhile, context):
        return _failure("rag_disabled")
    if (hits := await find_steps(context, question)) is None:
        return _failure("rag_failed")
    return ToolResult([for_model(hit) for hit in hits], citations_frame(hits))


def _switched_off_meanwhile(context: ToolContext) -> bool:
    try:
        return not read_settings(context.services.home.ledger).rag_enabled
    except LedgerUnavailable:
        return False


def _find_cards(context: ToolContext, wanted: SearchArguments) -> list[dict[str, Any]]:
    cards = context.catalog.search_cards(wanted.query, tags=wanted.tags or (), kind=wanted.type)
    history = read_history(context.services.home.ledger, context.catalog, context.user.hash)
    return [_item(card) | (history.status(card.kind, card.slug) if history else {}) for card in cards]


def _item(card: Card) -> dict[str, Any]:
    item = {"slug": card.slug, "title": card.title, "description": card.description, "type": card.kind}
    return item | {"primaryTag": card.primary_tag} | ({"url": card.url} if card.url else {})


def _failure(error: str) -> ToolResult:
    return ToolResult({"error": error, "hits": []})


SEARCH_TUTORIALS = Tool(
    ToolSpec(
        "searchTutorials",
        "Find up to five tutorials, groups or missions on a topic. Use it when someone looks for material, "
        "not for a question about how to do something.",
        {
            "type": "object",
            "properties": {
                "query": {"type": "string", "description": "The topic, in keywords or a sentence."},
                "tags": {
                    "type": "array",
                    "items": {"type": "string"},
                    "description": "Only results with all of these tags. Leave out unless you know the tag.",
                },
                "type": {"type": "string", "enum": ["tutorial", "mission", "group"]},
            },
            "required": ["query"],
        },
    ),
    is_offered=lambda context: True,
    run=search_tutorials,
)

GET_RELEVANT_STEPS = Tool(
    ToolSpec(
        "getRelevantSteps",
        "Find the tutorial steps that answer a how-to or troubleshooting question. Use it when the steps "
        "that you already have do not answer it.",
        {
            "type": "object",
            "properties": {
                "question": {"type": "string", "description": "A question that is clear without the chat."}
            },
            "required": ["question"],
        },
    ),
    is_offered=lambda context: context.settings.rag_enabled,
    run=get_relevant_steps,
)

TOOLS = (SEARCH_TUTORIALS, GET_RELEVANT_STEPS)
