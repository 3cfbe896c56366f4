"""Each worker's list of ended logins, kept in memory so that checking a cookie costs no query."""

from contextlib import suppress
from datetime import timedelta

import anyio

from core.config.signin import LONGEST_LOGIN_HOURS
from core.home import Home
from core.ledger.columns import now
from core.ledger.database import LedgerUnavailable
from core.ledger.logouts import logouts_since, record_logout

POLL_SECONDS = 0.5
# Covers slow commits, and clocks that differ between machines.
_OVERLAP = timedelta(minutes=5)


class Logouts:
    def __init__(self, home: Home) -> None:
        self._home = home
        self._read_at = now() - timedelta(hours=home.config.signin.login_hours)
        self._ended: set[str] = set()

    def __contains__(self, login_id: str) -> bool:
        return login_id in self._ended

    def add(self, login_id: str) -> None:
        # Kept for longer than any login, in case `login_hours` is raised later.
        record_logout(self._home.ledger, login_id, keep=timedelta(hours=LONGEST_LOGIN_HOURS))
        self._ended.add(login_id)

    def refresh(self) -> None:
        started = now()
        self._ended.update(logouts_since(self._home.ledger, self._read_at - _OVERLAP))
        self._read_at = started

    async def follow(self) -> None:
        """Learn of the logouts that other workers took."""
        own_thread = anyio.CapacityLimiter(1)
        while True:
            await anyio.sleep(POLL_SECONDS)
            with suppress(LedgerUnavailable):
                await anyio.to_thread.run_sync(self.refresh, limiter=own_thread)
