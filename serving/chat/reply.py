"""The stream that answers one admitted request."""

from collections.abc import AsyncGenerator, Sequence
from contextlib import aclosing

import anyio

from core.ledger.database import LedgerUnavailable
from core.ledger.erasure import erase_user, erased_since
from core.ledger.questions import record_lookups
from core.models.chat import ContentFiltered, Message, ProviderSetupError
from serving.chat import frames
from serving.chat.admission import LEDGER_THREADS
from serving.chat.failures import log_failure
from serving.chat.page import PageContext
from serving.chat.prompt import build_messages
from serving.chat.retrieval import citations_frame, find_steps, is_small_talk, topic_of
from serving.chat.tool import ToolContext
from serving.chat.tools import offered_tools
from serving.chat.tools.search import GET_RELEVANT_STEPS
from serving.chat.turns import Turns
from serving.chat.without_model import search_results


async def stream_reply(
    context: ToolContext, page: PageContext, conversation: Sequence[Message]
) -> AsyncGenerator[bytes, None]:
    """Ends with exactly one `done` or `error` frame, unless the client leaves first."""
    try:
        async with aclosing(_answer(context, page, conversation)) as answer:
            async for frame in answer:
                yield frame
        ending = frames.DONE
    except Exception as error:  # The status is long sent, so a frame is the only way left to say so.
        log_failure(context, "reply", error)
        ending = _error_frame(error)
    finally:
        with anyio.CancelScope(shield=True):
            await anyio.to_thread.run_sync(_record, context, limiter=LEDGER_THREADS)
    yield ending


async def _answer(
    context: ToolContext, page: PageContext, conversation: Sequence[Message]
) -> AsyncGenerator[bytes, None]:
    model = context.services.providers.chat_model(context.settings)
    tools, question, steps = offered_tools(context), conversation[-1]["content"], None
    if GET_RELEVANT_STEPS.spec.name in tools and not is_small_talk(question):
        steps = await find_steps(context, question, topic_of(conversation, page))
    if citations := citations_frame(steps):
        yield frames.encode(citations)
    if model is None:
        for frame in await search_results(context, question, steps):
            yield frame
        return
    messages = build_messages(context.services.home.config, page, context.user, conversation, steps)
    async with aclosing(Turns(context, model, tools, messages).stream()) as turns:
        async for frame in turns:
            yield frame


def _error_frame(error: Exception) -> bytes:
    if isinstance(error, ContentFiltered):
        return frames.FILTERED
    return frames.MISCONFIGURED if isinstance(error, ProviderSetupError) else frames.FAILED


def _record(context: ToolContext) -> None:
    home, user = context.services.home, context.user
    try:
        if context.lookups:
            record_lookups(home.ledger, context.lookups, user.hash, context.open_tutorial)
        # An erasure that came during the reply must cover its question and its model calls too.
        if erased_since(home.ledger, user.hash, context.started_at):
            home.meter.flush()
            erase_user(home.ledger, user.id, user.hash)
    except LedgerUnavailable as error:
        log_failure(context, "recording the question", error)
