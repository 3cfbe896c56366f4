"""Completing a step, and starting a tutorial afresh."""

from typing import Any

from core.catalog.reader import Catalog
from core.ledger.database import Ledger
from core.ledger.progress import lock_name, supersede
from serving.guide.event import event_of
from serving.guide.history import History, save_history


def complete_step(ledger: Ledger, catalog: Catalog, user_hash: str, slug: str, number: int) -> list[int]:
    """All the steps done in the current attempt. A repeat changes nothing."""
    with ledger.write(lock_name(user_hash)) as connection:
        history = History(connection, catalog, user_hash, slug)
        if number not in history.steps(slug):
            history.add_step(slug, number)
        save_history(ledger, connection, user_hash, history, event_of(catalog, slug))
    return history.steps(slug)


def reset_tutorial(ledger: Ledger, catalog: Catalog, user_hash: str, slug: str) -> dict[str, Any]:
    """An attempt without a step stays the current one, so a double click starts only one."""
    with ledger.write(lock_name(user_hash)) as connection:
        history = History(connection, catalog, user_hash, slug)
        save_history(ledger, connection, user_hash, history)
        superseded = supersede(connection, user_hash, slug)
    closed = history.current(slug)
    return {
        "newAttemptNumber": history.attempt(slug) + bool(closed),
        "previousAttemptCompletedAt": closed and closed.completed_at,
        "supersededRecordCount": superseded,
    }
