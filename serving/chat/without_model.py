"""The reply where no chat model is configured: search results, which say that they are."""

import textwrap
from collections.abc import Sequence

from core.catalog.records import Hit
from serving.chat import frames
from serving.chat.page import EVENT
from serving.chat.retrieval import citation
from serving.chat.tool import ToolContext
from serving.chat.tools.search import search_tutorials
from serving.markdown import escaped

NOTICE = "No chat model is set up on this site, so these are search results rather than an answer."
NOTHING_FOUND = (
    "No chat model is set up on this site, so I can only show search results, and there are none for that. "
    "Try other words."
)
EXCERPT_CHARACTERS = 200


async def search_results(context: ToolContext, question: str, steps: Sequence[Hit] | None) -> list[bytes]:
    """The frames that present the steps or, where steps cannot be searched, whole tutorials."""
    if steps is not None:
        return [_listing([_step_entry(step) for step in steps])]
    tags = [EVENT] if context.page_kind == EVENT else []
    cards = (await search_tutorials(context, {"query": question, "tags": tags})).frame
    if cards is None:
        return [_listing([])]
    return [frames.encode(cards), _listing([f"**{escaped(item['title'])}**" for item in cards["items"]])]


def _listing(entries: Sequence[str]) -> bytes:
    numbered = (f"{number}. {entry}" for number, entry in enumerate(entries, 1))
    return frames.delta("\n\n".join([NOTICE, *numbered]) if entries else NOTHING_FOUND)


def _step_entry(step: Hit) -> str:
    title = escaped(" › ".join(filter(None, (step.tutorial_title, step.step_title))))
    excerpt = escaped(textwrap.shorten(step.excerpt, EXCERPT_CHARACTERS, placeholder=" …"))
    return f"**{title}** {citation(step)} {excerpt}"
