"""Which tutorial requires which: authors' links, and the order of groups and missions."""

from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter
from typing import get_args

from core.catalog.records import Edge, Listed
from core.learning.outline import Key, Outline
from core.learning.walks import shortest_route
from parsers.records import Level
from pipelines.ingest.records import Content
from pipelines.ingest.report import Findings

ALTERNATIVE_WEIGHT = 0.5
MAX_SHOWN_CYCLE = 8

_LEVELS = get_args(Level)

Pair = tuple[str, str]


@dataclass
class _Claim:
    """Why one tutorial requires another, and the first place that says so."""

    path: str
    line: int
    linked: bool = False
    ordered: bool = False
    outright: bool = False


def prerequisite_edges(content: Content, findings: Findings) -> list[Edge]:
    """Free of cycles. An edge to one of several alternatives weighs less than 1."""
    claims: dict[Pair, _Claim] = {}
    for slug, entry in content.entries.items():
        for link in entry.tutorial.prerequisites:
            if link.target in content.entries:
                claim = _Claim(entry.shown_path, link.line, linked=True, outright=True)
                claims.setdefault((slug, link.target), claim)
    _add_collection_order(content, claims, findings)
    _break_cycles(content, claims, findings)
    return [
        Edge("requires", *pair, 1.0 if claims[pair].outright else ALTERNATIVE_WEIGHT)
        for pair in sorted(claims)
    ]


def _add_collection_order(content: Content, claims: dict[Pair, _Claim], findings: Findings) -> None:
    files: dict[Key, Listed] = {
        (listed.collection.kind, listed.collection.slug): listed
        for listed in content.listings.values()
        if listed.collection
    }
    published = {
        key: each.collection for key, each in files.items() if each.collection and each.collection.published
    }
    outline = Outline(published, content.entries)
    for key, collection in published.items():
        for item in (item for path in collection.paths for item in path.items if not outline.has(item)):
            state = "is empty or not published" if (item.kind, item.slug) in files else "is unknown"
            message = f"The {item.kind} `{item.slug[:80]}` {state}, so this {collection.kind} leaves it out."
            findings.warn(files[key].shown_path, message, item.line)
    for succession in outline.successions():
        for earlier, outright in outline.closers(succession.after):
            if earlier != succession.tutorial:
                first = _Claim(files[succession.collection].shown_path, succession.line)
                claim = claims.setdefault((succession.tutorial, earlier), first)
                claim.ordered = True
                claim.outright |= outright


def _break_cycles(content: Content, claims: dict[Pair, _Claim], findings: Findings) -> None:
    """Admits the most trusted edges first, so that a cycle loses its least trusted one and no more."""

    def doubt(pair: Pair) -> tuple[bool, bool, bool]:
        level, required_level = (_LEVELS.index(content.entries[slug].tutorial.level) for slug in pair)
        return not claims[pair].linked, not claims[pair].ordered, required_level > level

    tangled = _blocked(claims) & _blocked((target, source) for source, target in claims)
    admitted: defaultdict[str, list[str]] = defaultdict(list)
    required: set[str] = set()
    for source, target in sorted((pair for pair in claims if tangled.issuperset(pair)), key=doubt):
        may_close = source in required or source == target
        if may_close and (route := shortest_route(target, source, admitted.__getitem__)):
            claim = claims.pop((source, target))
            findings.warn(claim.path, _cycle_message([source, *route]), claim.line)
        else:
            admitted[source].append(target)
            required.add(target)


def _blocked(pairs: Iterable[Pair]) -> set[str]:
    """The nodes that lie on a cycle or depend on one."""
    graph = defaultdict(list)
    for source, target in pairs:
        graph[source].append(target)
    sorter, blocked = TopologicalSorter(graph), set(graph)
    with suppress(CycleError):  # The sorter still hands out every node that no cycle blocks.
        sorter.prepare()
    while ready := sorter.get_ready():
        blocked.difference_update(ready)
        sorter.done(*ready)
    return blocked


def _cycle_message(cycle: list[str]) -> str:
    shown = cycle if len(cycle) <= MAX_SHOWN_CYCLE else [*cycle[: MAX_SHOWN_CYCLE - 2], "…", cycle[-1]]
    return (
        f"`{cycle[0]}` requiring `{cycle[1]}` closes a cycle ({' → '.join(shown)}), "
        "so learning paths ignore this requirement."
    )
