"""One model call for equal answers that arrive together, in this process or any other."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress

from anyio.to_thread import run_sync

from core.grading.feedback import Feedback
from core.grading.judge import Judgement
from core.ledger.database import Ledger, LedgerUnavailable
from core.ledger.verdicts import LEASE, Claim, end_lease, read_slot, renew_lease, take_lease

# Nobody inherits a failure. But in an outage they must not queue for one timeout after another either,
# so whoever has seen this many calls fail makes their own.
FAILURES_TO_SIT_THROUGH = 2
POLL_SECONDS = 0.05

Ask = Callable[[], Awaitable[Judgement]]

# For each key, one request of this process deals with the ledger, and the rest wait for its word.
_under_way: dict[str, asyncio.Future[Feedback | None]] = {}


async def share_call(ledger: Ledger, claim: Claim, ask: Ask) -> Judgement | Feedback:
    """The judgement if this request made the call, otherwise the feedback that another's call gave."""
    for _ in range(FAILURES_TO_SIT_THROUGH):
        if word := _under_way.get(claim.key):
            outcome: Judgement | Feedback | None = await asyncio.shield(word)
        else:
            outcome = await _speak_for_process(ledger, claim, ask)
        if outcome:
            return outcome
    return await _ask_and_store(ledger, claim, ask)


async def _speak_for_process(ledger: Ledger, claim: Claim, ask: Ask) -> Judgement | Feedback | None:
    _under_way[claim.key] = word = asyncio.get_running_loop().create_future()
    feedback = None
    try:
        slot = await run_sync(take_lease, ledger, claim)
        if slot.holder != claim.holder:
            feedback = slot.feedback or await _wait_for(ledger, claim.key, slot.holder)
            return feedback
        judgement = await _ask_and_store(ledger, claim, ask)
        feedback = judgement.feedback
        return judgement
    finally:
        del _under_way[claim.key]
        word.set_result(feedback)


async def _wait_for(ledger: Ledger, key: str, holder: str) -> Feedback | None:
    """None once the holder has failed, or has died and let its lease run out."""
    while True:
        await asyncio.sleep(POLL_SECONDS)
        slot = await run_sync(read_slot, ledger, key)
        if slot is None or slot.feedback or slot.holder != holder:
            return slot.feedback if slot else None


async def _ask_and_store(ledger: Ledger, claim: Claim, ask: Ask) -> Judgement:
    renewing, feedback = asyncio.create_task(_keep_renewing(ledger, claim)), None
    try:
        judgement = await ask()
        feedback = judgement.feedback
        return judgement
    finally:
        renewing.cancel()
        with suppress(LedgerUnavailable):  # The lease then runs out by itself.
            await run_sync(end_lease, ledger, claim, feedback)


async def _keep_renewing(ledger: Ledger, claim: Claim) -> None:
    while True:
        await asyncio.sleep(LEASE.total_seconds() / 4)
        with suppress(LedgerUnavailable):
            await run_sync(renew_lease, ledger, claim)
