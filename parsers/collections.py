"""Reads the YAML files that define groups and missions."""

import re
from functools import partial
from typing import Literal

from parsers.conditions import condition_fault
from parsers.front_matter import read_tags
from parsers.links import slug_of_path
from parsers.records import Collection, Item, ItemPath, Problem
from parsers.report import Report, Unreadable, closest, run
from parsers.yaml_tree import Node, load_yaml

Kind = Literal["group", "mission"]

_COMMON_KEYS = ("title", "slug", "description", "tags", "published")
_ITEM_KEYS = ("tutorial", "group", "slug", "itemOrder", "altGroupKey", "altGroupLabel", "altCondition")


def parse_collection(
    text: str, *, kind: Kind, slug: str, path: str
) -> tuple[Collection | None, list[Problem]]:
    """The collection is None exactly when a problem is an error. A `slug` in the file outranks `slug`."""
    return run(partial(_read, kind=kind, slug=slug), text, path)


def _read(lines: list[str], report: Report, *, kind: Kind, slug: str) -> Collection:
    root = load_yaml("\n".join(lines), report)
    list_keys = ("tutorials", "items") if kind == "group" else ("paths",)
    root.expect_keys(f"A {kind}", (*_COMMON_KEYS, *list_keys), report)
    _refuse_misspelt_published(root, report)
    if kind == "group":
        paths = [ItemPath(title="", items=_items(root, kind, report))]
    else:
        paths = [_path(node, report) for node in root.entries("paths")]
        if not paths:
            report.error(root.line, "A mission needs `paths`, each with a `title` and `items`.")
    slug = (root.text("slug") or slug).lower()
    if slug != slug_of_path(slug):
        report.error(
            root.get("slug").line, f"The slug is not safe in an address; try `{slug_of_path(slug)}`."
        )
    if not root.text("title"):
        report.warn(root.line, f"The {kind} has no `title`.")
    return Collection(
        kind=kind,
        slug=slug,
        title=root.text("title") or slug,
        description=root.text("description"),
        tags=read_tags(root.get("tags")),
        published=root.flag("published", default=True),
        paths=tuple(paths),
    )


def _refuse_misspelt_published(root: Node, report: Report) -> None:
    """Ignoring it would publish what its author meant to hold back."""
    for key, node in root.value.items() if isinstance(root.value, dict) else ():
        if key != "published" and (key == "draft" or closest(key, ["published"])):
            report.error(node.line, "Write `published: false` or `published: true`.")


def _path(node: Node, report: Report) -> ItemPath:
    node.expect_keys("A path", ("title", "items", "tutorials"), report)
    return ItemPath(title=node.text("title"), items=_items(node, "mission", report))


def _items(owner: Node, kind: Kind, report: Report) -> tuple[Item, ...]:
    entries = owner.entries("tutorials") + owner.entries("items")
    if not entries:
        wanted = (
            "A group needs a list of `tutorials`." if kind == "group" else "A path needs a list of `items`."
        )
        report.error(owner.line, wanted)
    items: list[Item] = []
    for position, entry in enumerate(entries, 1):
        item = _item(entry, position, items[-1] if items else None, report)
        if item.kind == "group" and kind == "group":
            report.error(item.line, "A group holds only tutorials; use a mission to combine groups.")
        items.append(item)
    _check_repeats(items, report)
    return tuple(sorted(items, key=lambda item: item.order))


def _item(node: Node, position: int, previous: Item | None, report: Report) -> Item:
    if isinstance(node.value, str):
        node = Node({"slug": node}, node.line)
    node.expect_keys("An item", _ITEM_KEYS, report)
    named = [key for key in ("tutorial", "group", "slug") if node.text(key)]
    if len(named) != 1:
        raise Unreadable(node.line, "An item names exactly one `tutorial` or `group`.")
    alt_key, condition = node.text("altGroupKey") or None, node.text("altCondition") or None
    if condition and (fault := condition_fault(condition)):
        report.error(node.get("altCondition").line, fault)
    if not alt_key and (condition or node.text("altGroupLabel")):
        report.warn(node.line, "The item is no alternative without an `altGroupKey`.")
    if order := node.text("itemOrder"):
        if not re.fullmatch("[0-9]{1,9}", order):
            raise Unreadable(node.get("itemOrder").line, "`itemOrder` must be a whole number.")
        position = int(order)
    elif previous and alt_key and previous.alt_key == alt_key:
        position = previous.order
    return Item(
        kind="group" if named == ["group"] else "tutorial",
        slug=node.text(named[0]).lower(),
        order=position,
        line=node.line,
        alt_key=alt_key,
        alt_label=node.text("altGroupLabel") or None,
        alt_condition=condition,
    )


def _check_repeats(items: list[Item], report: Report) -> None:
    seen = set()
    for item in items:
        if (item.kind, item.slug) in seen:
            report.warn(item.line, f"`{item.slug[:60]}` is listed twice.")
        seen.add((item.kind, item.slug))
