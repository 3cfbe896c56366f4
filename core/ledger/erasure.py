"""Erasing a user."""

from sqlalchemy import Column, Table, Text

from core.ledger.columns import UtcTime, metadata, serial_id

# Tells the warehouse which of its rows must lose their user hash.
erasures = Table(
    "erasures",
    metadata,
    serial_id(),
    Column("created_at", UtcTime, nullable=False),
    Column("user_hash", Text, nullable=False),
)
