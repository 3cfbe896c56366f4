"""Groups and missions, laid out for their pages."""

from collections.abc import Iterator
from dataclasses import dataclass

from core.catalog.reader import Catalog
from core.catalog.records import Card
from parsers.front_matter import level_of
from parsers.records import Collection, Item, ItemPath


@dataclass(frozen=True)
class Stop:
    """A tutorial, or a group with its `members`."""

    item: Item
    card: Card
    members: list[list["Stop"]]


def positions(catalog: Catalog, path: ItemPath) -> list[list[Stop]]:
    """Each position holds one stop, or several alternatives. What is not published is left out."""
    found: dict[object, list[Stop]] = {}
    for index, item in enumerate(path.items):
        if stop := _stop(catalog, item):
            found.setdefault((item.order, item.alt_key) if item.alt_key else index, []).append(stop)
    return list(found.values())


def collection_card(catalog: Catalog, collection: Collection) -> Card:
    """`step_count` counts its tutorials. Of alternatives, the first stands for all."""
    taken = [card for path in collection.paths for card in _first_choices(positions(catalog, path))]
    return Card(
        collection.kind,
        collection.slug,
        collection.title,
        collection.description,
        collection.tags,
        level=level_of(collection.tags),
        minutes=sum(card.minutes or 0 for card in taken) or None,
        step_count=len(taken),
    )


def memberships(catalog: Catalog, slug: str) -> Iterator[tuple[Collection, list[Card]]]:
    """The collections that hold a tutorial, each with what can come next in it."""
    for collection in catalog.collections.values():
        laid_out = (position for path in collection.paths for position in positions(catalog, path))
        row = list(_tutorial_positions(list(laid_out)))
        for index, cards in enumerate(row):
            if any(card.slug == slug for card in cards):
                yield collection, next(iter(row[index + 1 :]), [])
                break


def _stop(catalog: Catalog, item: Item) -> Stop | None:
    if item.kind == "tutorial":
        return Stop(item, catalog.tutorials[item.slug], []) if item.slug in catalog.tutorials else None
    if not (group := catalog.collections.get(("group", item.slug))):
        return None
    members = [position for path in group.paths for position in positions(catalog, path)]
    return Stop(item, collection_card(catalog, group), members)


def _first_choices(laid_out: list[list[Stop]]) -> Iterator[Card]:
    for first, *_ in laid_out:
        yield from _first_choices(first.members) if first.card.kind == "group" else [first.card]


def _tutorial_positions(laid_out: list[list[Stop]]) -> Iterator[list[Card]]:
    """A group is opened up, unless it is one of several alternatives."""
    for stops in laid_out:
        if len(stops) == 1 and stops[0].card.kind == "group":
            yield from _tutorial_positions(stops[0].members)
        else:
            yield [stop.card for stop in stops]
