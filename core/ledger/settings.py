"""ChatSettings: the one record that admins change while the product runs."""

from collections.abc import Mapping
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct
from sqlalchemy import Column, Connection, Table, Text, select

from core.errors import StepwiseError
from core.ledger.columns import metadata
from core.ledger.database import Ledger
from core.models.embedding import LOCAL_MODEL, EmbeddingModel

SETTINGS_ID = "00000000-0000-0000-0000-00000000c8a7"

chat_settings = Table(
    "chat_settings",
    metadata,
    Column("id", Text, primary_key=True),
    Column("changes", Text, nullable=False, comment="JSON object of the fields that an admin has set"),
)

Name = Annotated[str, Meta(max_length=100)]
Count = Annotated[int, Meta(ge=0, le=10**15)]


class InvalidSettings(StepwiseError):
    pass


class ChatSettings(Struct, frozen=True, rename="camel", forbid_unknown_fields=True):
    enabled: bool = False
    deployment_id: Name | None = None
    model_name: Name | None = None
    temperature: Annotated[float, Meta(ge=0, le=1)] | None = None
    max_tokens: Annotated[int, Meta(ge=1, le=10**9)] | None = None
    max_requests_per_user: Count = 100
    daily_token_budget: Count | None = None
    banner_text: Annotated[str, Meta(max_length=500)] | None = None
    embedding_model: Annotated[str, Meta(min_length=1, max_length=100)] = LOCAL_MODEL
    embedding_deployment_id: Name | None = None
    embedding_top_k: Annotated[int, Meta(ge=1, le=10)] = 5
    embedding_min_score: Annotated[float, Meta(ge=-1, le=1)] | None = None
    rag_enabled: bool = False
    code_check_enabled: bool = False
    validate_answer_enabled: bool = False
    branching_enabled: bool = False
    kg_path_between_enabled: bool = False

    @property
    def embedding(self) -> EmbeddingModel:
        return EmbeddingModel(self.embedding_model, self.embedding_deployment_id or None)

    def to_json(self) -> dict[str, Any]:
        return {"ID": SETTINGS_ID, **msgspec.to_builtins(self)}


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
        connection.execute(insert.on_conflict_do_update(["id"], set_={"changes": stored}))
    return settings


def _stored(connection: Connection) -> str:
    return connection.scalar(_SELECT) or "{}"
