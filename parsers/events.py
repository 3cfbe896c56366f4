"""Reads the YAML file that describes an event."""

from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

from parsers.records import Event, EventLinks, Problem, Terms
from parsers.report import Report, Unreadable, run
from parsers.yaml_tree import Node, load_yaml

_KEYS = ("name", "startDate", "endDate", "timeZone", "terms", "links")
_LINKS = ("contentRulesUrl", "activitiesUrl", "faqUrl", "gameboardUrl")


def parse_event(text: str, *, path: str) -> tuple[Event | None, list[Problem]]:
    """The event is None exactly when a problem is an error."""
    return run(_read, text, path)


def _read(lines: list[str], report: Report) -> Event:
    root = load_yaml("\n".join(lines), report)
    root.expect_keys("An event", _KEYS, report)
    if not root.text("name"):
        report.error(root.line, "The event has no `name`.")
    zone = _zone(root)
    starts_at = _instant(root, "startDate", zone, timedelta())
    ends_at = _instant(root, "endDate", zone, timedelta(days=1, seconds=-1))
    if starts_at and ends_at and ends_at < starts_at:
        report.error(root.get("endDate").line, "The event ends before it starts.")
    return Event(
        name=root.text("name"),
        start_date=root.text("startDate") or None,
        end_date=root.text("endDate") or None,
        time_zone=zone.key,
        starts_at=starts_at,
        ends_at=ends_at,
        terms=_terms(root.get("terms"), report),
        links=_links(root.get("links"), report),
    )


def _zone(root: Node) -> ZoneInfo:
    try:
        return ZoneInfo(root.text("timeZone") or "UTC")
    except (KeyError, ValueError, OSError):
        raise Unreadable(
            root.get("timeZone").line, "`timeZone` must be a name such as Europe/Berlin."
        ) from None


def _instant(root: Node, key: str, zone: ZoneInfo, default_time: timedelta) -> datetime | None:
    text = root.text(key)
    if not text:
        return None
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        raise Unreadable(root.get(key).line, f"Write `{key}` as 2030-09-23 or 2030-09-23T09:00.") from None
    if not 1970 <= moment.year < 3000:
        raise Unreadable(root.get(key).line, f"`{key}` must lie between 1970 and 2999, or be left out.")
    if len(text) <= len("2030-09-23"):
        moment += default_time
    return moment if moment.tzinfo else moment.replace(tzinfo=zone)


def _terms(node: Node, report: Report) -> Terms | None:
    if not node.value:
        return None
    node.expect_keys("`terms`", ("version", "body"), report)
    if not node.text("body"):
        report.error(node.line, "`terms` needs a `body`.")
    return Terms(version=node.text("version"), body=node.text("body"))


def _links(node: Node, report: Report) -> EventLinks:
    if node.value:
        node.expect_keys("`links`", _LINKS, report)
    for key in _LINKS:
        if node.text(key) and not node.text(key).lower().startswith(("https://", "http://", "/")):
            report.error(node.get(key).line, f"`{key}` must start with https:// or /.")
    rules, activities, faq, gameboard = (node.text(key) or None for key in _LINKS)
    return EventLinks(
        content_rules_url=rules, activities_url=activities, faq_url=faq, gameboard_url=gameboard
    )
