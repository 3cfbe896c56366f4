"""A learner's standing, in the shapes that pages and the assistant show."""

from typing import Any

from core.catalog.reader import Catalog
from core.ledger.progress import IN_PROGRESS
from serving.guide.history import History

NO_HISTORY: dict[str, Any] = {
    "inProgress": [],
    "completedSlugs": [],
    "lastCompletedSlug": None,
    "completedMissionSlugs": [],
    "completedGroupSlugs": [],
}


def overview(history: History) -> dict[str, Any]:
    tutorials = {}
    for record in history.begun():
        status = history.status("tutorial", record.slug)
        tutorials[record.slug] = {
            "progressPercent": 100 if status["userStatus"] == "completed" else 0
        } | status
    return {"tutorials": tutorials, **_collections(history)}


def summary(history: History, catalog: Catalog, limit: int) -> dict[str, Any]:
    unfinished = [record for record in history.begun() if record.status == IN_PROGRESS]
    finished = history.finished("tutorial")
    return {
        "inProgress": [
            {
                "slug": record.slug,
                "title": catalog.tutorials[record.slug].title,
                "progressPercent": history.percent(record.slug),
                "lastTouchedAt": record.updated_at.isoformat(timespec="milliseconds"),
            }
            for record in unfinished[:limit]
        ],
        "completedSlugs": finished,
        "lastCompletedSlug": finished[0] if finished else None,
        **_collections(history),
    }


def _collections(history: History) -> dict[str, list[str]]:
    return {
        "completedMissionSlugs": history.finished("mission"),
        "completedGroupSlugs": history.finished("group"),
    }
