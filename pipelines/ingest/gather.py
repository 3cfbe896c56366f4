"""Choosing what each slug publishes: its source's files, or its last good version."""

import shlex
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TypeVar

from msgspec.structs import replace

from core.catalog.records import Listed
from core.source import Source
from pipelines.ingest.reading import read_entry, read_listing
from pipelines.ingest.records import Content, Entry, QuizFile
from pipelines.ingest.report import Findings
from pipelines.sources.fetch import Fetched
from pipelines.sources.layout import Layout, read_layout

Published = TypeVar("Published", Entry, Listed)


@dataclass(frozen=True)
class Claim:
    """A file that wants a slug."""

    fetched: Fetched
    layout: Layout
    path: str

    @property
    def shown_path(self) -> str:
        return self.fetched.shown(self.path)


def gather(
    sources: Sequence[Source],
    fetched: Iterable[Fetched],
    last: Content,
    findings: Findings,
    *,
    show_qa: bool = False,
) -> Content:
    """`fetched` lacks the sources that could not be read. They keep what `last` has of them."""
    laid_out = _usable(fetched, last, findings)
    absent = {source.name.lower() for source in sources} - laid_out.keys()
    twins = {tree.source.twin_of: (tree, layout) for tree, layout in laid_out.values() if tree.source.twin_of}
    claims = defaultdict(list)
    for tree, layout in laid_out.values():
        for slug, path in layout.tutorials:
            claims[slug].append(Claim(tree, layout, path))

    content = Content(_kept(last.entries, absent), _kept(last.listings, absent))
    for slug, rivals in sorted(claims.items()):
        known = last.entries.get(slug)
        claim = _winner(slug, rivals, known, slug in content.entries, findings)
        entry = None
        if claim:
            name = claim.fetched.source.name.lower()
            quiz = _quiz_file(slug, claim, twins.get(name), known, absent)
            entry = read_entry(
                slug, claim.fetched, claim.path, claim.layout.ordinary, quiz, known, findings, show_qa
            )
            if known and known.source != name:
                # Should the last good version stay, it belongs to the source that has the file now.
                known = replace(known, source=name, key=f"{known.key} {name}")
        if entry is None:
            findings.held_back.append(slug)
        if published := entry or known:
            content.entries[slug] = published
    content.entries = dict(sorted(content.entries.items()))
    _gather_listings(laid_out.values(), last, content, findings)
    _report_leftovers(laid_out, {source.name.lower() for source in sources}, findings)
    return content


def _usable(
    fetched: Iterable[Fetched], last: Content, findings: Findings
) -> dict[str, tuple[Fetched, Layout]]:
    """A source that has lost everything at once is likelier a bad mount or push than a withdrawal."""
    usable = {}
    for tree in fetched:
        layout = read_layout(tree)
        if doubt := _doubt(tree, layout, last):
            findings.failures.append(f"The source {tree.source.name} {doubt}.")
        else:
            usable[tree.source.name.lower()] = tree, layout
        findings.skipped |= {tree.shown(path): reason for path, reason in layout.skipped.items()}
    return usable


def _doubt(tree: Fetched, layout: Layout, last: Content) -> str | None:
    source, name, entries = tree.source, tree.source.name.lower(), last.entries.values()
    empty = f"is empty; to withdraw it, run `stepwise sources remove {shlex.quote(source.name)}`"
    if source.twin_of:
        had = sum(entry.quiz_file.source == name for entry in entries if entry.quiz_file)
        # Deleting the one quiz that was left is an ordinary edit.
        return empty if not layout.quizzes and had > (1 if tree.tree.texts else 0) else None
    were_ordinary = {entry.tutorial.format == "markdown" for entry in entries if entry.source == name}
    if not layout.tutorials:
        return empty if were_ordinary or not layout.listings else None
    # Or a repository that lost tutorials/ would replace all of them with its README.
    if source.format == "auto" and were_ordinary and layout.ordinary not in were_ordinary:
        if layout.ordinary:
            return "is empty of tutorials; to publish its other pages instead, add it with --format markdown"
        return "now has tutorials beside its pages; add it with --format tutorials or --format markdown"
    return None


def _kept(published: dict[str, Published], absent: set[str]) -> dict[str, Published]:
    return {key: item for key, item in published.items() if item.source in absent}


def _winner(
    slug: str, rivals: list[Claim], owner: Entry | None, owner_absent: bool, findings: Findings
) -> Claim | None:
    """In a clash the published owner stays. With no owner, the first in name order becomes it."""
    winner: Claim | None = rivals[0]
    if owner and owner_absent:
        winner = None
    elif owner:
        winner = max(
            rivals,
            key=lambda rival: (rival.fetched.source.name.lower() == owner.source, rival.path == owner.path),
        )
    holder = winner or owner
    for rival in rivals:
        if holder and rival is not winner:
            _report_clash(slug, rival.shown_path, holder.shown_path, findings)
    return winner


def _report_clash(slug: str, loser: str, holder: str, findings: Findings) -> None:
    findings.error(loser, f"{loser} and {holder} have the same slug, {slug}; only the latter is published.")


def _quiz_file(
    slug: str, claim: Claim, twin: tuple[Fetched, Layout] | None, known: Entry | None, absent: set[str]
) -> QuizFile | tuple[Fetched, str] | None:
    if (
        known
        and known.quiz_file
        and known.quiz_file.source in absent
        and known.quiz_file.source != known.source
    ):
        return known.quiz_file
    if twin and (quizzes := twin[1].quizzes.get(slug)):
        return twin[0], twin[1].quiz_beside(slug, claim.path) or min(quizzes.values())
    beside = claim.layout.quiz_beside(slug, claim.path)
    return (claim.fetched, beside) if beside else None


def _gather_listings(
    laid_out: Iterable[tuple[Fetched, Layout]], last: Content, content: Content, findings: Findings
) -> None:
    known = {listed.shown_path: (key, listed) for key, listed in last.listings.items()}
    files = [(tree, kind, path) for tree, layout in laid_out for kind, path in layout.listings]
    # Files that already publish something go first, so that they keep their slug in a clash.
    for tree, kind, path in sorted(files, key=lambda file: file[0].shown(file[2]) not in known):
        if found := read_listing(tree, kind, path, findings) or known.get(tree.shown(path)):
            key, listed = found[0], replace(found[1], source=tree.source.name.lower())
            if (holder := content.listings.setdefault(key, listed)) is not listed:
                _report_clash(key, listed.shown_path, holder.shown_path, findings)
    content.listings = dict(sorted(content.listings.items()))


def _report_leftovers(
    laid_out: dict[str, tuple[Fetched, Layout]], registered: set[str], findings: Findings
) -> None:
    for tree, layout in laid_out.values():
        if twin_of := tree.source.twin_of:
            # A twin also holds the quizzes of drafts, so only a missing sibling is worth a word.
            if twin_of not in registered:
                findings.warn(
                    tree.shown(""), f"This source holds quizzes for {twin_of}, which is not a source."
                )
            continue
        used = {layout.quiz_beside(slug, page) for slug, page in layout.tutorials}
        for quizzes in layout.quizzes.values():
            for path in quizzes.values():
                if path not in used:
                    findings.warn(tree.shown(path), "This quiz has no tutorial beside it.")
