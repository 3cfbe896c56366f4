"""Specs published over HTTP. They outrank the catalog's for as long as its revision of that quiz stays."""

import json
from collections.abc import Mapping, Sequence

import msgspec
from msgspec.structs import replace
from sqlalchemy import Column, Connection, Table, Text, bindparam, select

from core.catalog.records import AnswerSpec, CodeSpec, Specs
from core.ledger.columns import AnyText, metadata
from core.ledger.database import Ledger

published_specs = Table(
    "published_specs",
    metadata,
    Column("slug", AnyText, primary_key=True),
    Column("revision", Text, nullable=False, comment="The catalog's revision of the quiz when these arrived"),
    Column("specs", Text, nullable=False, comment="JSON"),
)

_PUBLISHED = select(published_specs.c.specs).where(
    published_specs.c.slug == bindparam("wanted"), published_specs.c.revision == bindparam("current")
)


class _Published(msgspec.Struct, frozen=True):
    """`answers` replaces the catalog's list, even when empty; `code` is laid over the catalog's by step."""

    answers: tuple[AnswerSpec, ...] | None = None
    code: tuple[CodeSpec, ...] = ()


def specs_in_force(ledger: Ledger, slug: str, authored: Specs | None) -> Specs:
    """`authored` is what the catalog holds, None for an unknown tutorial."""
    if authored is None:
        return Specs()
    with ledger.read() as connection:
        published = _read(connection, slug, authored.revision)
    answers = authored.answers if published.answers is None else published.answers
    return replace(authored, answers=answers, code=_overlaid(authored.code, published.code))


def replace_answer_specs(ledger: Ledger, slug: str, revision: str, answers: Sequence[AnswerSpec]) -> None:
    with ledger.write("specs") as connection:
        published = replace(_read(connection, slug, revision), answers=tuple(answers))
        _write(ledger, connection, slug, revision, published)


def upsert_code_specs(ledger: Ledger, specs: Mapping[tuple[str, str], Sequence[CodeSpec]]) -> None:
    """`specs` is keyed by slug and the catalog's revision. All of them are stored, or none."""
    with ledger.write("specs") as connection:
        for (slug, revision), code in specs.items():
            published = _read(connection, slug, revision)
            _write(
                ledger, connection, slug, revision, replace(published, code=_overlaid(published.code, code))
            )


def _overlaid(under: Sequence[CodeSpec], over: Sequence[CodeSpec]) -> tuple[CodeSpec, ...]:
    return tuple({spec.step_number: spec for spec in (*under, *over)}.values())


def _read(connection: Connection, slug: str, revision: str) -> _Published:
    stored = connection.scalar(_PUBLISHED, {"wanted": slug, "current": revision})
    return msgspec.convert(json.loads(stored), _Published) if stored else _Published()


def _write(ledger: Ledger, connection: Connection, slug: str, revision: str, published: _Published) -> None:
    # The standard library's encoder, unlike msgspec's, takes lone surrogates.
    values = {"revision": revision, "specs": json.dumps(msgspec.to_builtins(published))}
    first = ledger.insert(published_specs).values(slug=slug, **values)
    connection.execute(first.on_conflict_do_update(index_elements=["slug"], set_=values))
