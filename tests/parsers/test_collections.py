import pytest

from parsers.collections import parse_collection
from parsers.events import parse_event
from tests.parsers.texts import clean, error_of

MISSION = """\
slug: Basics
title: No
published: no
paths:
  - title: Start
    items:
      - {group: tools, itemOrder: 9}
      - tutorial: cloud
        altGroupKey: where
        altGroupLabel: Cloud
        altCondition: !completed:local && true
      - {tutorial: local, altGroupKey: where}
"""
ALIAS_BOMB = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n},' * 9}]\n" for n in range(12))


def parse(text, kind="group"):
    return parse_collection(text, kind=kind, slug="stem", path="stem.yaml")


def test_a_group_lists_tutorials_in_order():
    group = clean(parse("title:\u00a0Tools\ntags: [a>b]\ntutorials:\n  - First\n  - slug: 404\n"))
    assert (group.slug, group.published, group.tags) == ("stem", True, ("a>b",))
    assert [(item.slug, item.order, item.line) for item in group.paths[0].items] == [
        ("first", 1, 4),
        ("404", 2, 5),
    ]


def test_a_mission_sorts_its_items_and_pairs_adjacent_alternatives():
    mission = clean(parse(MISSION, "mission"))
    assert (mission.slug, mission.title, mission.published) == ("basics", "No", False)
    cloud, local, tools = mission.paths[0].items
    assert (cloud.order, local.order, tools.order, tools.kind) == (2, 2, 9, "group")
    assert (cloud.alt_label, cloud.alt_condition) == ("Cloud", "!completed:local && true")


def test_an_unknown_key_draws_a_suggestion():
    _, [problem] = parse("title: T\ndescripton: x\nitems: [a]\n")
    assert problem.line == 2
    assert "Did you mean description?" in problem.message


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        ("", 1, "mapping"),
        ("title: T\n", 1, "`tutorials`"),
        ("title: T\n\titems: [a]\n", 2, "YAML is invalid"),
        ("items: [a]\n---\nitems: [b]\n", 3, "second"),
        ("items: a\n", 1, "list"),
        ("items: [a]\nslug: ../x\n", 2, "slug"),
        ("items: [a]\npublished: maybe\n", 2, "true or false"),
        ("items: [a]\npublish: false\n", 2, "published"),
        ("items:\n- group: a\n", 2, "only tutorials"),
        ("items:\n- slug: a\n  itemOrder: first\n", 3, "whole number"),
        ("items:\n- slug: a\n  altCondition: nope\n", 3, "condition"),
        ("items: &a [*a]\n", 1, "alias"),
        pytest.param(ALIAS_BOMB, 7, "expand", id="alias-bomb"),
    ],
)
def test_a_bad_collection_is_an_error(text, line, cause):
    problem = error_of(parse(text))
    assert problem.line == line
    assert cause in problem.message


def test_an_event_lasts_from_its_first_day_to_the_end_of_its_last():
    text = (
        "name: Fest\nstartDate: 2030-09-23\nendDate: 2030-10-31\ntimeZone: Europe/Berlin\n"
        "terms: {version: 1.10, body: Be kind.}\nlinks: {faqUrl: 'https://example.com/faq'}\n"
    )
    event = clean(parse_event(text, path="event.yaml"))
    assert event.starts_at.isoformat() == "2030-09-23T00:00:00+02:00"
    assert event.ends_at.isoformat() == "2030-10-31T23:59:59+01:00"
    assert (event.terms.version, event.links.faq_url) == ("1.10", "https://example.com/faq")


@pytest.mark.parametrize(
    "line",
    [
        "startDate: 01/02/2030",
        "timeZone: Mars/Base",
        "timeZone: ../x",
        "links: {faqUrl: 'javascript:x'}",
        "endDate: 2030-01-01\nstartDate: 2030-02-01",
    ],
)
def test_a_bad_event_is_an_error(line):
    assert error_of(parse_event(f"name: Fest\n{line}\n", path="event.yaml")).line == 2
