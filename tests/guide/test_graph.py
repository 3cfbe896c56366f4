import math
from graphlib import TopologicalSorter
from pathlib import Path

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from core.catalog.records import Edge
from core.learning.walks import shortest_route
from parsers.conditions import Learner
from parsers.records import Reference
from pipelines.graph.concepts import concept_edges
from pipelines.graph.prerequisites import prerequisite_edges
from pipelines.ingest.checking import check_sources
from pipelines.ingest.records import Content
from pipelines.ingest.report import Findings
from serving.guide.graph import graph_of
from serving.guide.paths import PathSearch
from tests.guide.content import catalog_of, parsed, tutorial
from tests.support.needs import shared

CHOICE = """
title: M
paths:
  - title: One
    items:
      - a
      - {tutorial: x, altGroupKey: pick}
      - {tutorial: y, altGroupKey: pick, altCondition: "profile.role == 'student'"}
      - {group: g, altGroupKey: pick}
  - title: Two
    items: [z]
"""


def stops(catalog, target, start=None, done=(), groups=(), deadline=math.inf, **profile):
    learner = Learner(frozenset(done), profile=profile)
    return PathSearch(
        graph_of(catalog), learner, frozenset(groups), start or target, target, deadline
    ).stops()


def path(*arguments, **options):
    return [stop.slug for stop in stops(*arguments, **options)]


def requirements(content):
    findings = Findings()
    return {(edge.source, edge.target) for edge in prerequisite_edges(content, findings)}, findings.problems


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    sources = [str(folder) for folder in sorted(shared("corpus").iterdir()) if folder.is_dir()]
    return check_sources(sources, tmp_path_factory.mktemp("home"))[0]


def test_every_found_link_of_the_corpus_is_an_edge_or_a_reported_cycle(corpus):
    edges, problems = requirements(corpus)
    reported = {(problem.path, problem.line) for problem in problems if "closes a cycle" in problem.message}
    links = [
        (slug, link.target, (entry.shown_path, link.line))
        for slug, entry in corpus.entries.items()
        for link in entry.tutorial.prerequisites
        if link.target in corpus.entries
    ]
    assert len(links) == 270
    assert {place for slug, target, place in links if (slug, target) not in edges} == reported
    assert len(reported) == 2


def test_paths_on_the_corpus_are_ordered_and_leave_out_what_is_finished(corpus):
    catalog = catalog_of(corpus)
    requires = graph_of(catalog).requires
    assert len(requires) > 150
    for target in requires:
        whole = path(catalog, target)
        assert all(set(requires.get(slug, ())) <= set(whole[:index]) for index, slug in enumerate(whole))
        for done in ([], whole[:-1:2], whole[-2:-1], whole[:-1]):
            rest = path(catalog, target, start=done[-1] if done else None, done=done)
            assert rest == [slug for slug in whole if slug not in done]
            assert rest[-1] == target


def test_concepts_are_readable_and_are_not_levels(corpus):
    edges = concept_edges(corpus)
    names = {edge.target for edge in edges}
    assert {"SAP HANA, Express Edition", "SAP Integration Suite", "Xcode Project"} <= names
    assert not {name.lower() for name in names} & {"beginner", "intermediate", "advanced", "create", "step"}
    assert "how to" not in {name.lower() for name in names}
    assert {edge.source for edge in edges} == corpus.entries.keys()
    assert edges == sorted(edges, key=lambda edge: (edge.source, edge.target))


def test_a_cycle_loses_the_collections_edge_and_unknown_slugs_are_named(tmp_path):
    group = "title: G\ntutorials:\n  - a\n  - gone\n  - b\n"
    content, _ = parsed(tmp_path, {"a": tutorial("b"), "b": tutorial()}, groups={"g": group})
    edges, problems = requirements(content)
    assert edges == {("a", "b")}
    found = {(Path(each.path).name, each.line): each.message for each in problems}
    assert "`gone` is unknown" in found.pop(("g.yaml", 4))
    assert "b → a → b" in found.pop(("g.yaml", 5))
    assert not found


@pytest.fixture(scope="module")
def entry(tmp_path_factory):
    return parsed(tmp_path_factory.mktemp("one"), {"a": tutorial()})[0].entries["a"]


@given(st.sets(st.tuples(st.sampled_from("abcdef"), st.sampled_from("abcdef"))))
def test_only_links_that_close_a_cycle_are_dropped(entry, links):
    def linking(slug):
        references = tuple(
            Reference(target=target, line=1) for source, target in sorted(links) if source == slug
        )
        return msgspec.structs.replace(
            entry, tutorial=msgspec.structs.replace(entry.tutorial, prerequisites=references)
        )

    edges, problems = requirements(Content({slug: linking(slug) for slug in "abcdef"}))
    graph = {slug: [target for source, target in edges if source == slug] for slug in "abcdef"}
    TopologicalSorter(graph).prepare()
    assert len(problems) == len(links - edges)
    assert all(shortest_route(target, source, graph.get) for source, target in links - edges)


def test_a_path_takes_one_alternative(publish):
    tutorials = {slug: tutorial() for slug in ("a", "x", "y", "g1", "g2", "z")}
    files = {"groups": {"g": "tutorials: [g1, g2]"}, "missions": {"m": CHOICE}}
    catalog = publish(tutorials, **files)
    assert path(catalog, "y") == ["a", "y"]
    assert path(catalog, "z") == ["a", "x", "z"]
    assert path(catalog, "z", role="student") == ["a", "y", "z"]
    assert path(catalog, "z", done=["y"]) == ["a", "z"]
    assert path(catalog, "z", done=["a", "g1", "g2"], groups=["g"]) == ["z"]
    assert path(catalog, "z", start="g2") == ["a", "g1", "g2", "z"]
    assert path(publish(tutorials | {"z": tutorial("y")}, **files), "z") == ["a", "y", "z"]
    assert path(publish(tutorials | {"x": tutorial("z")}, **files), "z") == ["a", "y", "z"]


def test_without_prerequisites_the_shortest_concept_chain_leads_there(publish):
    tags = {"s": ["red"], "m": ["red", "blue"], "t": ["blue"], "u": ["green"]}
    catalog = publish({slug: tutorial(tags=each) for slug, each in tags.items()})
    assert path(catalog, "t", start="s") == ["s", "m", "t"]
    assert path(catalog, "t", start="s", done=["s"]) == ["m", "t"]
    assert stops(catalog, "t", start="s")[-1].reason == "Connected via: Red, Blue"


def test_a_chain_puts_nothing_before_what_it_requires(publish):
    catalog = publish({"s": tutorial("t", tags=["red"]), "t": tutorial(tags=["red"])})
    assert path(catalog, "t", start="s") == ["t"]


def test_candidates_are_ranked_filtered_and_capped(publish):
    tutorials = {
        "s": tutorial(tags=["red"]),
        "next": tutorial("s", tags=["red", "new"]),
        "later": tutorial("next"),
        "often": tutorial(tags=["other"]),
        "rarely": tutorial(tags=["rare"]),
        "covered": tutorial(tags=["red"]),
        "t": tutorial(tags=["far"]),
    } | {f"w{number}": tutorial(tags=["red", "wide"]) for number in range(9)}
    edges = [Edge("co_completed", "s", "often", 10), Edge("co_completed", "s", "rarely", 9)]
    found = stops(publish(tutorials, *edges), "t", start="s", done=["s"])
    assert [(stop.slug, stop.reason) for stop in found] == [
        ("next", "Prerequisite chain"),
        ("later", "Prerequisite chain"),
        ("often", "Often completed together"),
        *((f"w{number}", "Shares concepts") for number in range(7)),
    ]
    reaching = publish(tutorials, *edges, Edge("co_completed", "often", "t", 12))
    assert path(reaching, "t", start="s", done=["s", "t"])[:2] == ["t", "next"]


def test_the_search_stops_at_its_deadline(publish):
    with pytest.raises(TimeoutError):
        stops(publish({"a": tutorial(), "b": tutorial("a")}), "b", deadline=0)
