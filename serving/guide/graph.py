"""A snapshot's learning graph, arranged for walking."""

import threading
from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import TypeVar
from weakref import WeakKeyDictionary

from core.catalog.reader import Catalog
from core.catalog.records import Edge
from core.learning.outline import Outline, Position

Built = TypeVar("Built")

# Fewer learners than this are chance, and could be told apart.
MIN_CO_COMPLETIONS = 10


def once_per_catalog(build: Callable[[Catalog], Built]) -> Callable[[Catalog], Built]:
    """What `build` returns must not refer to the catalog, or neither would ever be freed."""
    built: WeakKeyDictionary[Catalog, Built] = WeakKeyDictionary()
    building = threading.Lock()

    def get(catalog: Catalog) -> Built:
        with building:
            if catalog not in built:
                built[catalog] = build(catalog)
            return built[catalog]

    return get


class Graph:
    """`requires` has every prerequisite; `outright` lacks those that `choices` offer an alternative to."""

    def __init__(self, edges: Iterable[Edge], outline: Outline) -> None:
        self.outline = outline
        self.requires: dict[str, list[str]] = {}
        self.outright: dict[str, list[str]] = {}
        self.required_by: dict[str, list[str]] = {}
        self.concepts: dict[str, list[str]] = {}
        self.teachers: dict[str, list[str]] = {}
        self.partners: dict[str, list[str]] = {}
        for edge in sorted(edges, key=lambda edge: (-edge.weight, edge.source, edge.target)):
            self._add(edge)
        for concepts in self.concepts.values():
            # The rarest says most about what two tutorials share.
            concepts.sort(key=lambda concept: len(self.teachers[concept]))
        choices = defaultdict(list)
        for succession in outline.successions():
            if not all(outright for _, outright in outline.closers(succession.after)):
                choices[succession.tutorial].append(succession.after)
        self.choices: dict[str, list[Position]] = dict(choices)

    def _add(self, edge: Edge) -> None:
        if edge.kind == "requires":
            self.requires.setdefault(edge.source, []).append(edge.target)
            self.required_by.setdefault(edge.target, []).append(edge.source)
            if edge.weight == 1:
                self.outright.setdefault(edge.source, []).append(edge.target)
        elif edge.kind == "teaches":
            self.concepts.setdefault(edge.source, []).append(edge.target)
            self.teachers.setdefault(edge.target, []).append(edge.source)
        elif edge.weight >= MIN_CO_COMPLETIONS:
            self.partners.setdefault(edge.source, []).append(edge.target)


outline_of = once_per_catalog(lambda catalog: Outline(catalog.collections, catalog.tutorials))
graph_of = once_per_catalog(lambda catalog: Graph(catalog.edges, outline_of(catalog)))
