"""The page that a question is asked on: what the browser says of it, and what the catalog adds."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from core.catalog.reader import Catalog
from serving.auth.user import User
from serving.chat.body import well_formed

EVENT = "devtoberfest"
MAX_STEP_CHARACTERS = 4_000
MAX_LIST_ITEMS = 50

Reader = Callable[[object], Any]


@dataclass(frozen=True)
class PageContext:
    """`tutorial` is the open tutorial, if it is a published one."""

    kind: str = "generic"
    facts: Mapping[str, Any] = field(default_factory=dict)
    tutorial: str | None = None
    in_event: bool = False

    @property
    def scope(self) -> str:
        """The kind that decides persona and tools: a tutorial can belong to the event."""
        return EVENT if self.in_event else self.kind


def _text(limit: int) -> Reader:
    return lambda value: well_formed(value.strip()[:limit]) if isinstance(value, str) else None


def _slug(value: object) -> str:
    return (_text(200)(value) or "").lower()


def _count(value: object) -> int | None:
    """Scripts read counts from HTML attributes, so digits in a string are one too."""
    digits = str(value) if isinstance(value, int | str) else ""
    return int(digits) if digits.isdecimal() and len(digits) < 6 else None


def _list(read: Reader) -> Reader:
    return lambda value: [*filter(None, map(read, value[:MAX_LIST_ITEMS]))] if isinstance(value, list) else []


def _record(**readers: Reader) -> Reader:
    def read_record(value: object) -> dict[str, Any]:
        given = value if isinstance(value, dict) else {}
        return {name: fact for name, read in readers.items() if (fact := read(given.get(name)))}

    return read_record


_name, _title = _text(100), _text(200)
_collection = _record(slug=_slug, title=_title, tutorials=_list(_record(title=_title)), altGroupsCount=_count)
_READERS = {
    "tutorial": _record(
        slug=_slug,
        title=_title,
        description=_text(1_000),
        tags=_list(_name),
        stepCount=_count,
        currentStep=_count,
        expandedSteps=_list(_name),
        currentStepText=_text(MAX_STEP_CHARACTERS),
        branchContext=_record(branchPointId=_name, currentBranch=_name, recommendedBranch=_name),
    ),
    "search": _record(query=_text(500), filters=_list(_name)),
    "mission": _collection,
    "group": _collection,
    EVENT: _record(slug=_slug),
    "admin": _record(tool=_name, toolTitle=_title),
}


def read_page(sent: object, catalog: Catalog, user: User) -> PageContext:
    """Whatever is unknown or of the wrong type is left out. Blocks."""
    kind = _slug(sent.get("kind")) if isinstance(sent, dict) else ""
    if kind not in _READERS or (kind == "admin" and not user.is_admin):
        return PageContext()
    facts = _READERS[kind](sent)
    slug = facts.get("slug", "")
    if kind in ("mission", "group"):
        return PageContext(kind, _collection(_collection_facts(catalog, kind, slug)) | facts)
    if kind in ("tutorial", EVENT) and (page := catalog.page(slug)):
        tutorial, facts = page.tutorial, _READERS["tutorial"](sent)
        known = {"slug": slug, "title": tutorial.title, "stepCount": len(tutorial.steps)}
        for step in tutorial.steps:
            if step.number == facts.get("currentStep"):
                known |= {"currentStepTitle": step.title, "currentStepText": step.body[:MAX_STEP_CHARACTERS]}
        facts = {name: fact for name, fact in known.items() if fact} | facts
        return PageContext("tutorial", facts, slug, in_event=EVENT in (kind, _slug(tutorial.scope)))
    return PageContext(kind, facts, in_event=kind == EVENT)


def _collection_facts(catalog: Catalog, kind: str, slug: str) -> dict[str, Any]:
    if (collection := catalog.collections.get((kind, slug))) is None:
        return {}
    tutorials = []
    for item in (item for path in collection.paths for item in path.items):
        if item.kind == "group":
            tutorials += _collection_facts(catalog, "group", item.slug).get("tutorials", [])
        elif card := catalog.tutorials.get(item.slug):
            tutorials.append({"title": card.title})
    return {"slug": slug, "title": collection.title, "tutorials": tutorials}
