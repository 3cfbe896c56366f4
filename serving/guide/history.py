"""What one learner has done, measured against the catalog as it is published now."""

from contextlib import suppress
from datetime import datetime
from typing import Any

from sqlalchemy import Connection

from core.catalog.reader import Catalog
from core.learning.outline import Key, Position
from core.ledger.columns import now
from core.ledger.database import Ledger, LedgerUnavailable
from core.ledger.progress import (
    COMPLETED,
    IN_PROGRESS,
    SUPERSEDED,
    Record,
    lock_name,
    read_preferences,
    read_records,
    read_steps,
    save_records,
)
from parsers.conditions import Learner
from serving.guide.graph import outline_of


def percent_of(done: int, total: int) -> int:
    """Halves round up, as in browsers, but only the last step gives 100."""
    if done >= total:
        return 100 if total else 0
    return min(99, (200 * done + total) // (2 * total))


class History:
    """`unsaved` collects the records that the ledger does not hold yet.

    A publish can complete things too: it may drop a tutorial's last steps, or bring a group of
    tutorials that the learner has finished. `settle` finds those.
    """

    def __init__(
        self, connection: Connection, catalog: Catalog, user_hash: str, slug: str | None = None
    ) -> None:
        """The steps of unfinished tutorials are loaded, and those of `slug` in any case."""
        self._catalog = catalog
        self._outline = outline_of(catalog)
        records = read_records(connection, user_hash)
        self._latest = {(record.kind, record.slug): record for record in records}
        self._finished: dict[Key, datetime] = {
            (record.kind, record.slug): record.completed_at for record in records if record.completed_at
        }
        unfinished = [record.slug for record in self._latest.values() if record.status == IN_PROGRESS]
        self._steps = read_steps(connection, user_hash, unfinished + ([slug] if slug else []))
        self.unsaved: list[Record] = []

    def __bool__(self) -> bool:
        return bool(self._latest)

    def steps(self, slug: str) -> list[int]:
        count = self._catalog.tutorials[slug].step_count
        return sorted(number for number in self._steps[slug] if number <= count)

    def percent(self, slug: str) -> int:
        return percent_of(len(self.steps(slug)), self._catalog.tutorials[slug].step_count)

    def current(self, slug: str) -> Record | None:
        """The record of the current attempt at a tutorial, once it has a step."""
        record = self._latest.get(("tutorial", slug))
        return record if record and record.status != SUPERSEDED else None

    def attempt(self, slug: str) -> int:
        record = self._latest.get(("tutorial", slug))
        return record.attempt + (record.status == SUPERSEDED) if record else 1

    def ever_finished(self, kind: str) -> frozenset[str]:
        """Withdrawn ones included."""
        return frozenset(slug for each, slug in self._finished if each == kind)

    def finished(self, kind: str) -> list[str]:
        """Published ones, the latest completion first."""
        keys = [key for key in self._finished if key[0] == kind and self._is_published(key)]
        return [slug for _, slug in sorted(keys, key=self._finished.__getitem__, reverse=True)]

    def begun(self) -> list[Record]:
        """The latest attempt at each published tutorial, the last touched first."""
        records = [
            each for key, each in self._latest.items() if key[0] == "tutorial" and self._is_published(key)
        ]
        return sorted(records, key=lambda record: record.updated_at, reverse=True)

    def status(self, kind: str, slug: str) -> dict[str, Any]:
        """For a published tutorial's current attempt, or for a published group or mission."""
        if kind == "tutorial":
            record = self.current(slug)
            completed = bool(record and record.status == COMPLETED)
            percent = self.percent(slug) if record else None
        else:
            positions = self._positions((kind, slug))
            completed = (kind, slug) in self._finished
            percent = percent_of(sum(map(self._satisfies, positions)), len(positions)) or None
        if completed:
            return {"userStatus": "completed"}
        return (
            {"userStatus": "new"}
            if percent is None
            else {"userStatus": "in-progress", "progressPercent": percent}
        )

    def add_step(self, slug: str, number: int) -> None:
        moment, attempt, before = now(), self.attempt(slug), self.current(slug)
        self._steps[slug].add(number)
        self.unsaved.append(Record("step", slug, attempt, COMPLETED, 100, moment, moment, number))
        percent = self.percent(slug)
        if before and before.completed_at:  # A step added since then takes no completion away.
            self._note(Record("tutorial", slug, attempt, COMPLETED, 100, before.completed_at, moment))
        elif percent == 100:
            self._note(Record("tutorial", slug, attempt, COMPLETED, 100, moment, moment))
        else:
            self._note(Record("tutorial", slug, attempt, IN_PROGRESS, percent, None, moment))

    def settle(self) -> None:
        if not self:
            return
        for record in self.begun():
            if record.status == IN_PROGRESS and self.percent(record.slug) == 100:
                self._note(
                    Record("tutorial", record.slug, record.attempt, COMPLETED, 100, record.updated_at, now())
                )
        for key in self._outline.stages:
            if key not in self._finished and self._is_satisfied(self._positions(key)):
                moment = now()
                self._note(Record(*key, 1, COMPLETED, 100, moment, moment))

    def _note(self, record: Record) -> None:
        self._latest[record.kind, record.slug] = record
        if record.completed_at:
            self._finished[record.kind, record.slug] = record.completed_at
        self.unsaved.append(record)

    def _is_published(self, key: Key) -> bool:
        return key[1] in self._catalog.tutorials if key[0] == "tutorial" else key in self._outline.stages

    def _positions(self, key: Key) -> list[Position]:
        """An article has no step to complete, so a position that offers nothing else is not asked for."""
        return [
            position
            for position in self._outline.positions(key)
            if any(self._can_complete(item.kind, item.slug) for item in position)
        ]

    def _can_complete(self, kind: str, slug: str) -> bool:
        return bool(
            self._catalog.tutorials[slug].step_count if kind == "tutorial" else self._positions((kind, slug))
        )

    def _satisfies(self, position: Position) -> bool:
        return any((item.kind, item.slug) in self._finished for item in position)

    def _is_satisfied(self, positions: list[Position]) -> bool:
        return bool(positions) and all(map(self._satisfies, positions))


def read_history(ledger: Ledger, catalog: Catalog, user_hash: str, slug: str | None = None) -> History:
    """Also records what a publish has completed, so that a later publish cannot take it back."""
    with ledger.read() as connection:
        history = History(connection, catalog, user_hash, slug)
    history.settle()
    if history.unsaved:
        # A ledger that is full can still be read, and the next look finds the same again.
        with suppress(LedgerUnavailable), ledger.write(lock_name(user_hash)) as connection:
            latest = History(connection, catalog, user_hash, slug)
            save_history(ledger, connection, user_hash, latest)
    return history


def save_history(
    ledger: Ledger, connection: Connection, user_hash: str, history: History, event: str | None = None
) -> None:
    history.settle()
    if history.unsaved:
        save_records(ledger, connection, user_hash, history.unsaved, event)


def learner_of(ledger: Ledger, history: History, user_hash: str) -> Learner:
    """What conditions may ask about."""
    return Learner(
        history.ever_finished("tutorial"),
        history.ever_finished("mission"),
        read_preferences(ledger, user_hash),
    )


def read_learner(ledger: Ledger, catalog: Catalog, user_hash: str) -> Learner:
    return learner_of(ledger, read_history(ledger, catalog, user_hash), user_hash)
