"""The one place that every model call passes through, whatever becomes of it."""

import atexit
import json
import logging
import threading
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import asdict, dataclass
from typing import Any, Literal

import anyio

from core.errors import StepwiseError
from core.ledger.calls import BUDGETED_FEATURES, record_calls, tokens_spent_today
from core.ledger.columns import now
from core.ledger.database import Ledger, LedgerUnavailable
from core.models.chat import ChatRequest, ProviderError, Reply, Usage
from core.models.embedding import LOCAL_MODEL, Embedder, Embedding

log = logging.getLogger(__name__)

Feature = Literal["chat", "validate-answer", "code-check", "embedding", "connection-test", "evaluation"]
Outcome = Literal["ok", "error", "cancelled"]

CHARACTERS_PER_TOKEN = 4
FLUSH_SECONDS = 1.0


class BudgetExhausted(StepwiseError):
    pass


@dataclass(frozen=True)
class Purpose:
    feature: Feature
    request_id: str | None = None
    user_hash: str | None = None
    tutorial_slug: str | None = None


class Meter:
    """Rows that the ledger cannot take wait in memory and are written when it returns."""

    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self._waiting: list[dict[str, Any]] = []
        self._flushing = threading.Lock()
        self._timer: threading.Timer | None = None
        atexit.register(self.flush)

    def check_budget(self, daily_budget: int | None) -> None:
        if daily_budget is not None and tokens_spent_today(self._ledger) >= daily_budget:
            raise BudgetExhausted("Today's token budget is spent.")

    @asynccontextmanager
    async def chat(
        self, model: str, request: ChatRequest, purpose: Purpose, daily_budget: int | None = None
    ) -> AsyncIterator[Reply]:
        """Wrap one chat-model call. On leaving, the reply's usage is set and its row is written."""
        if daily_budget is not None and purpose.feature in BUDGETED_FEATURES:
            await anyio.to_thread.run_sync(self.check_budget, daily_budget)
        reply, started = Reply(), time.perf_counter()
        outcome: Outcome = "cancelled"
        try:
            yield reply
            outcome = "ok"
        except Exception as error:
            outcome = "error"
            if isinstance(error, ProviderError) and not reply.accepted:
                reply.usage = reply.usage or Usage()
            raise
        finally:
            reply.usage = reply.usage or _estimate(request, reply)
            self._add(model, purpose, reply.usage, outcome, started)
            with anyio.CancelScope(shield=True):
                await anyio.to_thread.run_sync(self.flush)

    def embed(self, embedder: Embedder, texts: list[str], purpose: Purpose) -> list[Embedding]:
        name, started = embedder.model.name, time.perf_counter()
        usage = Usage()
        outcome: Outcome = "error"
        try:
            embeddings, usage = embedder.embed(texts)
            outcome = "ok"
            return embeddings
        except ProviderError as error:
            usage = error.usage
            raise
        finally:
            self._add(name, purpose, usage, outcome, started)
            # A free call's row is not worth a wait for the disk.
            if name == LOCAL_MODEL:
                self._flush_soon()
            else:
                self.flush()

    def flush(self) -> None:
        with self._flushing:
            self._timer = None
            if not (rows := self._waiting[:]):
                return
            try:
                record_calls(self._ledger, rows)
                del self._waiting[: len(rows)]
            except LedgerUnavailable as error:
                log.error("%s %d model calls wait to be recorded.", error, len(rows))
                self._flush_soon()

    def _add(self, model: str, purpose: Purpose, usage: Usage, outcome: Outcome, started: float) -> None:
        latency_ms = round(1000 * (time.perf_counter() - started))
        call = {"created_at": now(), "model": model, "outcome": outcome, "latency_ms": latency_ms}
        self._waiting.append(call | asdict(purpose) | asdict(usage))

    def _flush_soon(self) -> None:
        if self._timer is None:
            self._timer = timer = threading.Timer(FLUSH_SECONDS, self.flush)
            timer.daemon = True
            timer.start()


def _estimate(request: ChatRequest, reply: Reply) -> Usage:
    """For a call that the provider may bill but never reported on."""
    prompt = json.dumps([request.messages, [asdict(tool) for tool in request.tools]], ensure_ascii=False)
    completion = reply.text + "".join(call.name + call.arguments for call in reply.tool_calls)
    prompt_tokens, completion_tokens = (
        -(-len(text) // CHARACTERS_PER_TOKEN) for text in (prompt, completion)
    )
    return Usage(prompt_tokens, completion_tokens, estimated=True)
