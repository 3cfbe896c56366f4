"""The catalog page: which cards a search and its filters leave, and what else could be ticked."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from math import ceil
from urllib.parse import urlencode

from starlette.datastructures import QueryParams

from core.catalog.reader import Catalog
from core.catalog.records import Card
from core.learning.outline import Key
from serving.guide.graph import graph_of, once_per_catalog
from serving.web.journeys import journeys_of
from serving.web.view import tag_label

PAGE_SIZE = 24
MOST_TAGS = 60
_KINDS = ("mission", "group", "tutorial")
_LEVELS = ("beginner", "intermediate", "advanced")


@dataclass(frozen=True)
class Entry:
    card: Card
    topics: frozenset[str]


@dataclass(frozen=True)
class Choice:
    value: str
    label: str
    count: int
    ticked: bool


@dataclass(frozen=True)
class Listing:
    query: str
    ticked: dict[str, set[str]]
    facets: dict[str, list[Choice]]
    cards: list[Card]
    total: int
    page: int
    pages: int

    @property
    def is_narrowed(self) -> bool:
        return bool(self.query or any(self.ticked.values()))

    def address(self, page: int) -> str:
        ticked = [(name, value) for name, values in self.ticked.items() for value in sorted(values)]
        return "/?" + urlencode([("q", self.query)] * bool(self.query) + ticked + [("page", str(page))])


def topics(card: Card) -> list[str]:
    """Its tags in lower case, the primary one first, without the level."""
    tags = dict.fromkeys(tag.lower() for tag in (card.primary_tag, *card.tags) if tag)
    return [tag for tag in tags if tag.removeprefix("tutorial>") not in _LEVELS]


@once_per_catalog
def entries_of(catalog: Catalog) -> dict[Key, Entry]:
    """Missions, groups, then tutorials, led by those that most others build on: the places to start."""
    dependants = graph_of(catalog).required_by

    def rank(card: Card) -> tuple[int, int, str]:
        built_on = len(dependants.get(card.slug, ())) if card.kind == "tutorial" else 0
        return _KINDS.index(card.kind), -built_on, card.slug

    cards = [*(journey.card for journey in journeys_of(catalog).values()), *catalog.tutorials.values()]
    return {(card.kind, card.slug): Entry(card, frozenset(topics(card))) for card in sorted(cards, key=rank)}


def list_cards(catalog: Catalog, parameters: QueryParams) -> Listing:
    """A card needs any ticked type, any ticked level, and all ticked tags."""
    query = parameters.get("q", "").strip()
    ticked = {
        name: {value.strip().lower() for value in parameters.getlist(name)[:MOST_TAGS]} - {""}
        for name in ("type", "level", "tag")
    }
    entries = entries_of(catalog)
    keys = [(hit.kind, hit.slug) for hit in catalog.search_cards(query, limit=None)] if query else entries
    cards = [entries[key].card for key in keys if ticked["tag"] <= entries[key].topics]
    of_type = [card for card in cards if not ticked["type"] or card.kind in ticked["type"]]
    of_level = [card for card in cards if not ticked["level"] or card.level in ticked["level"]]
    found = [card for card in of_type if not ticked["level"] or card.level in ticked["level"]]
    tags = Counter(tag for card in found for tag in entries[card.kind, card.slug].topics)
    commonest = sorted(tags, key=lambda tag: (-tags[tag], tag_label(tag), tag))[:MOST_TAGS]
    facets = {
        "type": _choices(_KINDS, Counter(card.kind for card in of_level), ticked["type"], str.title),
        "level": _choices(_LEVELS, Counter(card.level or "" for card in of_type), ticked["level"], str.title),
        "tag": _choices([*sorted(ticked["tag"]), *commonest], tags, ticked["tag"], tag_label),
    }
    pages = max(1, ceil(len(found) / PAGE_SIZE))
    asked = parameters.get("page", "")[:9]
    page = min(max(int(asked), 1), pages) if asked.isdecimal() else 1
    return Listing(
        query, ticked, facets, found[(page - 1) * PAGE_SIZE :][:PAGE_SIZE], len(found), page, pages
    )


def _choices(
    values: Iterable[str], counts: Counter[str], ticked: set[str], label: Callable[[str], str]
) -> list[Choice]:
    shown = (value for value in dict.fromkeys([*values, *sorted(ticked)]) if counts[value] or value in ticked)
    return [Choice(value, label(value), counts[value], value in ticked) for value in shown]
