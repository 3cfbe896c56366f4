"""The facts of the event, as of a given moment."""

import math
from datetime import datetime, timedelta
from typing import Any

import msgspec

from core.catalog.reader import Catalog
from core.ledger.columns import now
from parsers.records import Event
from serving.chat.page import EVENT

_COMING_SOON = ("points", "gameboard", "activities", "videos")
SECTIONS = ("event", "terms", "links", *_COMING_SOON)


def event_info(event: Event, section: str, moment: datetime) -> dict[str, Any]:
    """Any `section` that is not one of SECTIONS gives them all."""
    terms = (
        {"available": True, **msgspec.structs.asdict(event.terms)} if event.terms else {"available": False}
    )
    sections: dict[str, Any] = {
        "event": _schedule(event, moment),
        "terms": terms,
        "links": {
            "contentRulesUrl": event.links.content_rules_url,
            "activitiesUrl": event.links.activities_url,
            "faqUrl": event.links.faq_url,
            "gameboardUrl": event.links.gameboard_url,
        },
        **{name: {"available": False, "comingSoon": True} for name in _COMING_SOON},
    }
    wanted = ("event", section) if section in SECTIONS else SECTIONS
    return {"generatedAt": moment.isoformat(timespec="seconds"), **{name: sections[name] for name in wanted}}


def event_of(catalog: Catalog, slug: str) -> str | None:
    """The event that work on this tutorial counts for just now, if any."""
    card = catalog.tutorials[slug]
    tagged = any(tag.rpartition(">")[2].strip().lower() == EVENT for tag in (*card.tags, card.primary_tag))
    return EVENT if tagged and catalog.event and _status(catalog.event, now()) == "active" else None


def _status(event: Event, moment: datetime) -> str:
    if event.starts_at is None:
        return "unconfigured"
    if moment < event.starts_at:
        return "upcoming"
    return "ended" if event.ends_at and moment > event.ends_at else "active"


def _schedule(event: Event, moment: datetime) -> dict[str, Any]:
    def days_until(instant: datetime | None) -> int | None:
        return math.ceil((instant - moment) / timedelta(days=1)) if instant else None

    facts = {
        "name": event.name,
        "startDate": event.start_date,
        "endDate": event.end_date,
        "timeZone": event.time_zone,
        "daysUntilStart": days_until(event.starts_at),
        "daysUntilEnd": days_until(event.ends_at),
    }
    return (facts if event.starts_at else dict.fromkeys(facts)) | {"status": _status(event, moment)}
