from datetime import UTC, datetime

import pytest

from parsers.records import Event
from serving.guide.event import event_info


def october(day, hour=0):
    return datetime(2030, 10, day, hour, tzinfo=UTC)


@pytest.mark.parametrize(
    ("moment", "expected"),
    [
        (october(3, 23), ("upcoming", 1, 7)),
        (october(4), ("active", 0, 6)),
        (october(12, 1), ("ended", -8, -2)),
    ],
)
def test_status_and_days_follow_the_clock(moment, expected):
    event = event_info(Event(name="E", starts_at=october(4), ends_at=october(10)), "event", moment)["event"]
    assert (event["status"], event["daysUntilStart"], event["daysUntilEnd"]) == expected


def test_an_event_without_a_start_is_unconfigured():
    info = event_info(Event(name="E"), "terms", october(1))
    assert info["event"].pop("status") == "unconfigured"
    assert set(info["event"].values()) == {None}
    assert info["terms"] == {"available": False}
