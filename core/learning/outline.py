"""Groups and missions as positions to satisfy, one stage after another."""

from collections.abc import Container, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

from parsers.records import Collection, Item

# A kind and a slug.
Key = tuple[str, str]
# Any one of its items satisfies a position.
Position = tuple[Item, ...]
# The positions that share an `itemOrder`. All are needed, in any order.
Stage = list[Position]


@dataclass(frozen=True)
class Succession:
    """In `collection`, `tutorial` follows the position `after`. `line` is where it, or its group, stands."""

    collection: Key
    line: int
    tutorial: str
    after: Position


class Outline:
    """Items that name nothing published are left out, so they neither order nor block anything."""

    def __init__(self, collections: Mapping[Key, Collection], tutorials: Container[str]) -> None:
        self._tutorials = tutorials
        self.stages: dict[Key, list[Stage]] = {}
        # Groups sort before the missions that hold them.
        for key in sorted(collections):
            paths = collections[key].paths
            self.stages[key] = [stage for path in paths for stage in self._stages(path.items)]

    def has(self, item: Item) -> bool:
        if item.kind == "tutorial":
            return item.slug in self._tutorials
        return bool(self.stages.get(("group", item.slug)))

    def positions(self, key: Key) -> list[Position]:
        return [position for stage in self.stages[key] for position in stage]

    def last_stage(self, group: Item) -> Stage:
        return self.stages["group", group.slug][-1]

    def successions(self) -> Iterator[Succession]:
        for key, stages in self.stages.items():
            for earlier, later in pairwise(stages):
                for item in (item for position in later for item in position):
                    for tutorial in self._openers(item):
                        yield from (Succession(key, item.line, tutorial, after) for after in earlier)

    def closers(self, position: Position) -> Iterator[tuple[str, bool]]:
        """The tutorials that a position can end with, and whether there is no way around each."""
        for item in position:
            if item.kind == "tutorial":
                yield item.slug, len(position) == 1
                continue
            for inner in self.last_stage(item):
                yield from ((each.slug, len(position) == len(inner) == 1) for each in inner)

    def _openers(self, item: Item) -> list[str]:
        if item.kind == "tutorial":
            return [item.slug]
        return [each.slug for position in self.stages["group", item.slug][0] for each in position]

    def _stages(self, items: Sequence[Item]) -> list[Stage]:
        by_order: dict[int, dict[str | int, list[Item]]] = {}
        for index, item in enumerate(items):
            if self.has(item):
                by_order.setdefault(item.order, {}).setdefault(item.alt_key or index, []).append(item)
        return [[tuple(position) for position in stage.values()] for stage in by_order.values()]
