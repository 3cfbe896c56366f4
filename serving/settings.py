"""The settings as they are at this moment, for routes."""

import anyio

from core.home import Home
from core.ledger.settings import read_settings
from core.settings import ChatSettings

# Threads of their own, so that no page waits for its settings behind other requests' searches.
_READERS = anyio.CapacityLimiter(4)


async def current_settings(home: Home) -> ChatSettings:
    if home.ledger.file:  # SQLite's readers never wait, and this read costs less than a hop to a thread.
        return read_settings(home.ledger)
    return await anyio.to_thread.run_sync(read_settings, home.ledger, limiter=_READERS)
