"""Running an author's pattern within a bound, where it can hold up no other request."""

import time
from collections.abc import Callable

import anyio

# The `regex` package measures its timeout on the wall clock, and lets go of the GIL while it matches.
# Nearly every search ends within the first bound. The few that do not queue for a single thread, so
# together they take one core and one backtracking stack, and never a thread of the shared pool.
QUICK_SECONDS = 0.005
SLOW_SECONDS = 0.2
QUEUE_SECONDS = 0.3

_quick_lane = anyio.CapacityLimiter(2)
_slow_lane = anyio.CapacityLimiter(1)

Remaining = Callable[[], float]


async def search_within_bounds(search: Callable[[Remaining], bool]) -> bool | None:
    """What `search` finds, or None if it ran out of time. It asks its argument for each match's timeout."""
    found = await anyio.to_thread.run_sync(_attempt, search, QUICK_SECONDS, limiter=_quick_lane)
    if found is None:
        # Only the wait for the lane is cut short: a thread that has started runs to its own bound.
        with anyio.move_on_after(QUEUE_SECONDS):
            found = await anyio.to_thread.run_sync(_attempt, search, SLOW_SECONDS, limiter=_slow_lane)
    return found


def _attempt(search: Callable[[Remaining], bool], seconds: float) -> bool | None:
    deadline: float | None = None

    def remaining() -> float:
        # Matches share one allowance of this thread's own time, so that waiting for the GIL between them
        # does not count. It starts with the first, which leaves out compiling.
        nonlocal deadline
        deadline = deadline or time.thread_time() + seconds
        if (left := deadline - time.thread_time()) <= 0:
            raise TimeoutError
        return left

    try:
        return search(remaining)
    except (TimeoutError, MemoryError):
        return None
