"""The key behind user hashes. It lives with the rows that it names, so a backup or a move keeps them."""

from sqlalchemy import Column, Table, Text, select

from core.ledger.columns import metadata
from core.ledger.database import Ledger

keys = Table("keys", metadata, Column("name", Text, primary_key=True), Column("value", Text, nullable=False))


def user_hash_key(ledger: Ledger) -> bytes:
    with ledger.read() as connection:
        return bytes.fromhex(
            connection.execute(select(keys.c.value).where(keys.c.name == "user_hash")).scalar_one()
        )
