"""Groups and missions, laid out for their pages."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import zip_longest

from core.catalog.reader import Catalog
from core.catalog.records import Card
from core.learning.outline import Key
from parsers.front_matter import level_of
from parsers.records import Collection, Item
from serving.guide.graph import once_per_catalog, outline_of


@dataclass(frozen=True)
class Stop:
    """A tutorial, or a group with its `members`."""

    item: Item
    card: Card
    members: list["Place"]


# One stop, or several alternatives.
Place = list[Stop]


@dataclass(frozen=True)
class Journey:
    """The card's `step_count` counts tutorials. Of alternatives, the card counts the first."""

    card: Card
    paths: list[tuple[str, list[Place]]]

    @property
    def places(self) -> list[Place]:
        return [place for _, places in self.paths for place in places]


@once_per_catalog
def journeys_of(catalog: Catalog) -> dict[Key, Journey]:
    journeys: dict[Key, Journey] = {}

    def stop(item: Item) -> Stop:
        if item.kind == "tutorial":
            return Stop(item, catalog.tutorials[item.slug], [])
        return Stop(item, journeys["group", item.slug].card, journeys["group", item.slug].places)

    outline = outline_of(catalog)
    for key in outline.stages:
        collection = catalog.collections[key]
        paths = [
            (
                path.title,
                [[stop(item) for item in each] for each in outline.positions(key) if each[0] in path.items],
            )
            for path in collection.paths
        ]
        taken = [card for _, places in paths for card in _first_choices(places)]
        journeys[key] = Journey(_card(collection, taken), paths)
    return journeys


@once_per_catalog
def sequels_of(catalog: Catalog) -> dict[str, list[tuple[Card, list[Card]]]]:
    """For each tutorial, the collections that hold it, and what can come next in each."""
    sequels: dict[str, list[tuple[Card, list[Card]]]] = {}
    for journey in journeys_of(catalog).values():
        row = list(_opened_up(journey.places))
        for cards, following in zip_longest(row, row[1:]):
            for card in cards:
                if card.kind == "tutorial":
                    sequels.setdefault(card.slug, []).append((journey.card, following or []))
    return sequels


def _card(collection: Collection, tutorials: list[Card]) -> Card:
    return Card(
        collection.kind,
        collection.slug,
        collection.title,
        collection.description,
        collection.tags,
        level=level_of(collection.tags),
        minutes=sum(card.minutes or 0 for card in tutorials) or None,
        step_count=len(tutorials),
    )


def _first_choices(places: list[Place]) -> Iterator[Card]:
    for first, *_ in places:
        yield from _first_choices(first.members) if first.members else [first.card]


def _opened_up(places: list[Place]) -> Iterator[list[Card]]:
    """A group gives way to its tutorials, unless it is one of several alternatives."""
    for stops in places:
        if len(stops) == 1 and stops[0].members:
            yield from _opened_up(stops[0].members)
        else:
            yield [stop.card for stop in stops]
