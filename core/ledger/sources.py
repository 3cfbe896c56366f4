"""The registered sources."""

import msgspec
from sqlalchemy import Column, Table, Text, delete, select

from core.errors import StepwiseError
from core.ledger.columns import metadata
from core.ledger.database import Ledger
from core.source import Source

sources = Table(
    "sources",
    metadata,
    Column("name", Text, primary_key=True, comment="In lower case"),
    Column("options", Text, nullable=False, comment="JSON object: location, branch and the like"),
)


def list_sources(ledger: Ledger) -> list[Source]:
    with ledger.read() as connection:
        rows = connection.scalars(select(sources.c.options).order_by(sources.c.name))
        return [msgspec.json.decode(options, type=Source) for options in rows]


def save_source(ledger: Ledger, source: Source) -> None:
    """Register a source, or replace the one of that name."""
    options = msgspec.json.encode(source).decode()
    with ledger.write() as connection:
        insert = ledger.insert(sources).values(name=source.name.lower(), options=options)
        connection.execute(insert.on_conflict_do_update(index_elements=["name"], set_={"options": options}))


def remove_source(ledger: Ledger, name: str) -> None:
    with ledger.write() as connection:
        if not connection.execute(delete(sources).where(sources.c.name == name.lower())).rowcount:
            raise StepwiseError(f"There is no source named {name}; `stepwise sources list` shows them all.")
