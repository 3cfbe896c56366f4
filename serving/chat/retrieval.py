"""Finding the steps that answer a question."""

import re
from collections.abc import Sequence
from itertools import chain, zip_longest
from typing import Any

import anyio

from core.catalog.records import Hit
from core.ledger.questions import Lookup
from core.models.chat import Message
from core.models.embedding import LOCAL_MODEL
from core.models.meter import Purpose
from serving.chat.failures import log_failure
from serving.chat.page import PageContext
from serving.chat.tool import ToolContext

MAX_FOLLOW_UP_WORDS = 12
MAX_TOPIC_CHARACTERS = 300

# More searches at once would finish no sooner, and would crowd the event loop off the interpreter lock.
LOCAL_SEARCHES = anyio.CapacityLimiter(2)
# These mostly wait for the embedding provider.
_REMOTE_SEARCHES = anyio.CapacityLimiter(32)

_REFERS_BACK = re.compile(
    r"^\W*(and|but|also|what about|how about|what if)\b"
    r"|\b(it|its|that|this|they|them|these|those|instead|again)\b"
    r"|\b(why|why not|how|more|next|example|there|here)\W*$"
    r"|^\s*\w+( \w+)?\?\s*$",
    re.IGNORECASE,
)
_GREETINGS = frozenset({"hi", "hello", "hey", "thanks", "thank", "thx", "ok", "okay", "great", "bye"})
_COURTESIES = _GREETINGS | {
    "there",
    "you",
    "a",
    "lot",
    "very",
    "much",
    "that",
    "it",
    "worked",
    "works",
    "helped",
}


async def find_steps(context: ToolContext, question: str, topic: str = "") -> list[Hit] | None:
    """The best steps, or None if the search failed. `topic` is what a follow-up question refers to."""
    limiter = LOCAL_SEARCHES if context.catalog.manifest.model.name == LOCAL_MODEL else _REMOTE_SEARCHES
    try:
        hits = await anyio.to_thread.run_sync(_search, context, question, topic, limiter=limiter)
    except Exception as error:  # The model can still answer without steps.
        log_failure(context, "retrieval", error)
        return None
    # What an admin asks about spend says nothing of gaps in the tutorials.
    if context.page_kind != "admin":
        context.lookups.append(Lookup(question, found=bool(hits)))
    return hits


def is_small_talk(message: str) -> bool:
    """A search for "Thanks!" would cite whichever steps thank their readers."""
    words = set(re.findall(r"\w+", message.lower()))
    return words <= _COURTESIES and not words.isdisjoint(_GREETINGS)


def topic_of(conversation: Sequence[Message], page: PageContext) -> str:
    """What "Why?" or "And on Windows?" is about: the last question that stood alone, or the open step."""
    *earlier, question = (message["content"] for message in conversation if message["role"] == "user")
    if not _is_follow_up(question):
        return ""
    topics = [asked for asked in earlier if not is_small_talk(asked)]
    topics = [asked for asked in topics if not _is_follow_up(asked)] or topics
    step = page.facts.get("currentStepTitle")
    if step and (not topics or "this step" in question.lower()):
        return f"{page.facts.get('title', '')} {step}"
    return topics[-1][:MAX_TOPIC_CHARACTERS] if topics else ""


def for_model(hit: Hit) -> dict[str, Any]:
    """The model reads the passage itself, with its code, where the browser gets a short excerpt."""
    return hit.to_json() | {"stepTitle": hit.step_title, "excerpt": hit.passage, "citeAs": citation(hit)}


def citation(hit: Hit) -> str:
    return f"[{hit.slug} #{hit.step_number}]"


def citations_frame(hits: Sequence[Hit] | None) -> dict[str, Any] | None:
    return {"type": "step-citations", "items": [hit.to_json() for hit in hits]} if hits else None


def _is_follow_up(question: str) -> bool:
    return len(question.split()) <= MAX_FOLLOW_UP_WORDS and bool(_REFERS_BACK.search(question))


def _search(context: ToolContext, question: str, topic: str) -> list[Hit]:
    """A follow-up is searched with its topic and without, since it may have changed the subject after all."""
    settings = context.settings
    purpose = Purpose("embedding", context.request_id, context.user.hash, context.open_tutorial)
    rankings = [
        context.catalog.search_steps(
            query,
            limit=settings.embedding_top_k,
            min_score=settings.embedding_min_score,
            favour=context.open_tutorial,
            purpose=purpose,
        )
        for query in ([f"{topic} {question}", question] if topic else [question])
    ]
    merged: dict[tuple[str, int], Hit] = {}
    for hit in filter(None, chain.from_iterable(zip_longest(*rankings))):
        merged.setdefault((hit.slug, hit.step_number), hit)
    return list(merged.values())[: settings.embedding_top_k]
