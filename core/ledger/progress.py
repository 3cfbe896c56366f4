"""What each learner has completed."""

from sqlalchemy import Column, Integer, Table, Text, UniqueConstraint

from core.ledger.columns import AnyText, UtcTime, metadata, serial_id

progress = Table(
    "progress",
    metadata,
    serial_id(),
    Column("user_hash", Text, nullable=False),
    Column("task_type", Text, nullable=False, comment="STEP, TUTORIAL, GROUP or MISSION"),
    Column("slug", AnyText, nullable=False),
    Column("step_number", Integer, nullable=False, comment="0 unless the task is a step"),
    Column("attempt_number", Integer, nullable=False),
    Column("status", Text, nullable=False, comment="IN_PROGRESS, COMPLETED or SUPERSEDED"),
    Column("progress", Integer, nullable=False, comment="Percent"),
    Column("completion_date", UtcTime, comment="Stays when the record is superseded"),
    Column("event", AnyText),
    Column("updated_at", UtcTime, nullable=False, index=True),
    UniqueConstraint("user_hash", "task_type", "slug", "step_number", "attempt_number", name="one_per_task"),
)

preferences = Table(
    "preferences",
    metadata,
    Column("user_hash", Text, primary_key=True),
    Column("deployment", Text),
    Column("role", Text),
)
