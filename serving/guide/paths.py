"""What to learn on the way to a tutorial."""

import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from graphlib import TopologicalSorter
from itertools import islice, pairwise
from typing import Literal

from core.learning.outline import Position
from core.learning.walks import Neighbours, shortest_route, walk
from parsers.conditions import Learner
from parsers.records import Item
from serving.guide.branches import first_true
from serving.guide.graph import Graph

MAX_CANDIDATES = 10
MAX_NAMED_CONCEPTS = 4

PathType = Literal["PREREQ", "CO_COMPLETED", "SHARED_CONCEPT"]

REASONS: dict[PathType, str] = {
    "PREREQ": "Prerequisite chain",
    "CO_COMPLETED": "Often completed together",
    "SHARED_CONCEPT": "Shares concepts",
}
GOAL = "Your goal"


@dataclass(frozen=True)
class Stop:
    slug: str
    type: PathType
    reason: str


@dataclass(frozen=True)
class PathSearch:
    """Raises TimeoutError as soon as the monotonic clock passes `deadline`."""

    graph: Graph
    learner: Learner
    finished_groups: frozenset[str]
    start: str
    target: str
    deadline: float

    def stops(self) -> list[Stop]:
        """A route that ends at the target or, failing that, tutorials related to the start."""
        goal = Stop(self.target, "PREREQ", GOAL)
        if unfinished := self._unfinished_prerequisites():
            return [*(Stop(slug, "PREREQ", REASONS["PREREQ"]) for slug in unfinished), goal]
        chain = self._concept_chain()
        if self.target in self.graph.requires:
            # Whoever has finished all its prerequisites needs no detour.
            return chain[-1:] or [goal]
        return chain or self._candidates()

    def _unfinished_prerequisites(self) -> list[str]:
        needed = self._needed()
        requires = self._along(self.graph.requires)
        reach = {slug: requires(slug) for slug in (self.target, *self._reachable(self.target, requires))}
        unfinished = needed - self.learner.completed - {self.target}
        return [slug for slug in TopologicalSorter(reach).static_order() if slug in unfinished]

    def _needed(self) -> set[str]:
        """Choices wait until all that is required outright is known, since that may settle them."""
        needed: set[str] = set()
        waiting = [self.target]
        choices: list[tuple[str, Position]] = []
        outright = self._along(self.graph.outright)
        while waiting or choices:
            if not waiting:
                slug, position = choices.pop()
                item = self._choose(slug, position, needed)
                if item and item.kind == "group":
                    choices += [(slug, inner) for inner in self.graph.outline.last_stage(item)]
                elif item:
                    waiting.append(item.slug)
            elif (slug := waiting.pop()) not in needed:
                needed.add(slug)
                waiting += outright(slug)
                choices += [(slug, position) for position in self.graph.choices.get(slug, ())]
        return needed

    def _choose(self, slug: str, position: Position, needed: set[str]) -> Item | None:
        """A finished alternative, else one that is taken anyway, else the recommended one."""

        def closers(item: Item) -> set[str]:
            return {closer for closer, _ in self.graph.outline.closers((item,))}

        # The edge to an alternative is missing where it closed a cycle.
        items = [item for item in position if not closers(item).isdisjoint(self.graph.requires.get(slug, ()))]
        for item in items:
            if item.slug in (self.finished_groups if item.kind == "group" else self.learner.completed):
                return item
        for item in items:
            if any(closer in needed or closer == self.start for closer in closers(item)):
                return item
        recommended = first_true((item.alt_condition for item in items), self.learner)
        return items[recommended or 0] if items else None

    def _concept_chain(self) -> list[Stop]:
        route = shortest_route(self.start, self.target, self._sharing_concepts())
        if len(route) < 2:
            return []
        links = [self._shared(*pair) for pair in pairwise(route)]
        # One concept of each link first, so that a long chain is named from end to end.
        names = list(dict.fromkeys([link[0] for link in links] + links[-1]))[:MAX_NAMED_CONCEPTS]
        requires = self._along(self.graph.requires)
        stops = [
            Stop(slug, "SHARED_CONCEPT", REASONS["SHARED_CONCEPT"])
            for index, slug in enumerate(route[:-1])
            if slug not in self.learner.completed
            and set(route[index + 1 :]).isdisjoint(self._reachable(slug, requires))
        ]
        return [*stops, Stop(self.target, "SHARED_CONCEPT", f"Connected via: {', '.join(names)}")]

    def _candidates(self) -> list[Stop]:
        found: dict[PathType, Iterator[str]] = {
            "PREREQ": self._reachable(self.start, self._along(self.graph.required_by)),
            "CO_COMPLETED": self._reachable(self.start, self._along(self.graph.partners)),
            "SHARED_CONCEPT": iter(self._sharing_concepts()(self.start)),
        }
        best: dict[str, PathType] = {}
        for path_type, slugs in found.items():
            for slug in slugs:
                best.setdefault(slug, path_type)
        concepts = self.graph.concepts
        known = {concept for slug in self.learner.completed for concept in concepts.get(slug, ())}
        worthwhile = (
            slug
            for slug in best
            if slug not in (self.start, self.target)
            and slug not in self.learner.completed
            and not (slug in concepts and known.issuperset(concepts[slug]))
        )
        slugs_in_order = [self.target] * (self.target in best) + list(islice(worthwhile, MAX_CANDIDATES))
        return [
            Stop(slug, best[slug], GOAL if slug == self.start else REASONS[best[slug]])
            for slug in slugs_in_order[:MAX_CANDIDATES]
        ]

    def _shared(self, one: str, other: str) -> list[str]:
        return [concept for concept in self.graph.concepts[one] if concept in self.graph.concepts[other]]

    def _sharing_concepts(self) -> Neighbours:
        """For one walk: each concept is followed once, or a common tag would cost its square."""
        followed: set[str] = set()
        concepts = self._along(self.graph.concepts)

        def neighbours(slug: str) -> Iterator[str]:
            for concept in concepts(slug):
                if concept not in followed:
                    followed.add(concept)
                    yield from self.graph.teachers[concept]

        return neighbours

    def _reachable(self, start: str, neighbours: Neighbours) -> Iterator[str]:
        return (slug for slug, _ in walk(start, neighbours))

    def _along(self, edges: Mapping[str, list[str]]) -> Neighbours:
        """Every walk takes its steps through here, so the time limit stops them all."""

        def neighbours(node: str) -> list[str]:
            if time.monotonic() > self.deadline:
                raise TimeoutError
            return edges.get(node, [])

        return neighbours
