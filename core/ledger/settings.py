"""Reading and changing ChatSettings."""

from collections.abc import Mapping
from typing import Any

import msgspec
from sqlalchemy import Column, Connection, Table, Text, select

from core.errors import StepwiseError
from core.ledger.columns import metadata
from core.ledger.database import Ledger
from core.settings import SETTINGS_ID, ChatSettings

chat_settings = Table(
    "chat_settings",
    metadata,
    Column("id", Text, primary_key=True),
    Column("changes", Text, nullable=False, comment="JSON object of the fields that an admin has set"),
)


class InvalidSettings(StepwiseError):
    pass


_SELECT = select(chat_settings.c.changes)


def read_settings(ledger: Ledger) -> ChatSettings:
    with ledger.read() as connection:
        return msgspec.json.decode(_stored(connection), type=ChatSettings)


def update_settings(ledger: Ledger, changes: Mapping[str, Any], *, from_text: bool = False) -> ChatSettings:
    """Change some fields, by their camel-case names. With `from_text`, "true", "5" and "null" convert."""
    changes = {name: value for name, value in changes.items() if name != "ID"}
    with ledger.write("settings") as connection:
        merged = msgspec.json.decode(_stored(connection)) | changes
        try:
            settings = msgspec.convert(merged, ChatSettings, strict=not from_text)
            stored = msgspec.json.encode({name: settings.to_json()[name] for name in merged}).decode()
        except ValueError as error:
            raise InvalidSettings(f"Invalid setting: {str(error).replace('`$.', '`')}.") from error
        insert = ledger.insert(chat_settings).values(id=SETTINGS_ID, changes=stored)
        connection.execute(insert.on_conflict_do_update(index_elements=["id"], set_={"changes": stored}))
    return settings


def _stored(connection: Connection) -> str:
    return connection.scalar(_SELECT) or "{}"
