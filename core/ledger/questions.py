"""What chat looked up, and the questions for which it found no step."""

from sqlalchemy import Boolean, Column, Table, Text

from core.ledger.columns import AnyText, UtcTime, metadata, serial_id

chat_questions = Table(
    "chat_questions",
    metadata,
    serial_id(),
    Column("created_at", UtcTime, nullable=False),
    Column("tutorial_slug", AnyText, comment="The open tutorial, if it is a published one"),
    Column("found", Boolean, nullable=False),
    Column("user_hash", Text, index=True, comment="Kept only beside a question's text"),
    Column("question", AnyText, comment="Kept only if nothing was found, for 90 days"),
)
