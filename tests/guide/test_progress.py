import gc
import weakref
from concurrent.futures import ThreadPoolExecutor

from hypothesis import given
from hypothesis import strategies as st
from sqlalchemy import select

from core.ledger.progress import progress, read_preferences, update_preferences
from pipelines.graph.co_completion import co_completion_edges
from serving.guide.attempts import complete_step, reset_tutorial
from serving.guide.graph import graph_of
from serving.guide.history import percent_of, read_history
from serving.guide.status import summary
from tests.guide.content import tutorial

MISSION = """
title: M
paths:
  - title: One
    items:
      - group: g
      - {tutorial: c, altGroupKey: pick}
      - {tutorial: d, altGroupKey: pick}
"""


def finish(ledger, catalog, *slugs, user="u"):
    for slug in slugs:
        for number in range(1, catalog.tutorials[slug].step_count + 1):
            complete_step(ledger, catalog, user, slug, number)


def standing(ledger, catalog, user="u"):
    return summary(read_history(ledger, catalog, user), catalog, 10)


def rows(ledger):
    with ledger.read() as connection:
        return connection.execute(select(progress).order_by(progress.c.id)).all()


def test_one_step_of_eleven_is_nine_percent_and_a_repeat_changes_nothing(ledger, publish):
    catalog = publish({"a": tutorial(steps=11)})
    assert complete_step(ledger, catalog, "u", "a", 3) == [3]
    before = rows(ledger)
    assert complete_step(ledger, catalog, "u", "a", 3) == [3]
    assert rows(ledger) == before
    assert [(row.task_type, row.status, row.progress) for row in before] == [
        ("STEP", "COMPLETED", 100),
        ("TUTORIAL", "IN_PROGRESS", 9),
    ]
    assert standing(ledger, catalog)["inProgress"][0]["progressPercent"] == 9


@given(st.integers(0, 500), st.integers(1, 500))
def test_only_all_steps_give_a_hundred_percent(done, total):
    assert (percent_of(done, total) == 100) == (done >= total)
    assert abs(percent_of(done, total) - min(100, 100 * done / total)) < 1


def test_halves_round_up():
    assert percent_of(1, 8) == 13


def test_concurrent_completions_of_one_learner_all_count_once(ledger, publish):
    catalog = publish({"a": tutorial(steps=6), "b": tutorial(steps=6)}, groups={"g": "tutorials: [a, b]"})
    work = [(slug, number) for _ in range(2) for number in range(1, 7) for slug in "ab"]
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda step: complete_step(ledger, catalog, "u", *step), work))
    assert sorted(row.task_type for row in rows(ledger)) == ["GROUP", *["STEP"] * 12, *["TUTORIAL"] * 2]
    assert {row.status for row in rows(ledger)} == {"COMPLETED"}


def test_progress_follows_the_published_step_count(ledger, publish):
    six, four, two = (publish({"a": tutorial(steps=steps)}) for steps in (6, 4, 2))
    for number in (1, 2, 5, 6):
        complete_step(ledger, six, "u", "a", number)
    assert standing(ledger, four)["inProgress"][0]["progressPercent"] == 50
    assert standing(ledger, two)["completedSlugs"] == ["a"]
    assert complete_step(ledger, six, "u", "a", 3) == [1, 2, 3, 5, 6]
    assert read_history(ledger, six, "u").status("tutorial", "a") == {"userStatus": "completed"}
    assert max(row.progress for row in rows(ledger)) == 100


def test_a_reset_starts_a_new_attempt_and_keeps_the_completion(ledger, publish):
    catalog = publish({"a": tutorial(), "b": tutorial()})
    nothing = {"previousAttemptCompletedAt": None, "supersededRecordCount": 0}
    assert reset_tutorial(ledger, catalog, "u", "a") == {"newAttemptNumber": 1, **nothing}
    finish(ledger, catalog, "a", "b")
    first = reset_tutorial(ledger, catalog, "u", "a")
    assert (first["newAttemptNumber"], first["supersededRecordCount"]) == (2, 3)
    assert first["previousAttemptCompletedAt"]
    assert reset_tutorial(ledger, catalog, "u", "a") == {"newAttemptNumber": 2, **nothing}
    assert read_history(ledger, catalog, "u").status("tutorial", "a") == {"userStatus": "new"}
    assert standing(ledger, catalog)["completedSlugs"] == ["b", "a"]
    assert complete_step(ledger, catalog, "u", "a", 2) == [2]
    assert standing(ledger, catalog)["inProgress"][0]["progressPercent"] == 50
    complete_step(ledger, catalog, "u", "a", 1)
    assert standing(ledger, catalog)["completedSlugs"] == ["a", "b"]


def test_collections_complete_when_every_position_is_satisfied(ledger, publish):
    tutorials = {slug: tutorial() for slug in "abcd"} | {"article": tutorial(steps=0)}
    catalog = publish(tutorials, groups={"g": "tutorials: [a, article, gone, b]"}, missions={"m": MISSION})
    finish(ledger, catalog, "a")
    assert standing(ledger, catalog)["completedGroupSlugs"] == []
    finish(ledger, catalog, "b")
    history = read_history(ledger, catalog, "u")
    assert history.status("group", "g") == {"userStatus": "completed"}
    assert history.status("mission", "m") == {"userStatus": "in-progress", "progressPercent": 50}
    finish(ledger, catalog, "d")
    assert standing(ledger, catalog)["completedMissionSlugs"] == ["m"]


def test_a_group_published_later_is_complete_and_stays_so(ledger, publish):
    tutorials = {"a": tutorial(), "b": tutorial()}
    finish(ledger, publish(tutorials), "a")
    groups = {
        "g": "tutorials: [a]",
        "draft": "published: false\ntutorials: [a]",
        "empty": "tutorials: [gone]",
    }
    assert standing(ledger, publish(tutorials, groups=groups))["completedGroupSlugs"] == ["g"]
    assert standing(ledger, publish(tutorials, groups={"g": "tutorials: [a, b]"}))["completedGroupSlugs"] == [
        "g"
    ]


def test_withdrawn_tutorials_leave_the_lists(ledger, publish):
    catalog = publish({slug: tutorial() for slug in "abc"})
    finish(ledger, catalog, "a", "b")
    complete_step(ledger, catalog, "u", "c", 1)
    after = standing(ledger, publish({"a": tutorial()}))
    assert (after["inProgress"], after["completedSlugs"], after["lastCompletedSlug"]) == ([], ["a"], "a")


def test_preferences_change_field_by_field(ledger):
    update_preferences(ledger, "u", {"role": "student", "deployment": "cloud"})
    update_preferences(ledger, "u", {"deployment": None})
    assert (read_preferences(ledger, "u"), read_preferences(ledger, "other")) == ({"role": "student"}, {})


def test_co_completion_counts_each_learner_once_and_keeps_ten_partners(ledger, publish):
    slugs = [f"t{number:02}" for number in range(13)]
    catalog = publish({slug: tutorial(steps=1) for slug in slugs})
    assert co_completion_edges(ledger, slugs) == []
    finish(ledger, catalog, *slugs)
    for _ in range(2):
        finish(ledger, catalog, "t00", "t11", user="again")
        reset_tutorial(ledger, catalog, "again", "t00")
    edges = co_completion_edges(ledger, slugs[:12])
    partners = {edge.target: edge.weight for edge in edges if edge.source == "t00"}
    assert partners == dict.fromkeys(slugs[1:10], 1) | {"t11": 2}
    assert edges == sorted(edges, key=lambda edge: (edge.source, edge.target))


def test_a_graph_is_built_once_and_lets_its_catalog_go(publish):
    catalog = publish({"a": tutorial()})
    assert graph_of(catalog) is graph_of(catalog)
    graph = weakref.ref(graph_of(catalog))
    del catalog
    gc.collect()
    assert graph() is None
