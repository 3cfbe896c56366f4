"""The text-free record of each grading request. It outlives its user's erasure."""

from sqlalchemy import BigInteger, Column, Integer, Table, Text

from core.ledger.columns import AnyText, UtcTime, metadata, serial_id

grading_facts = Table(
    "grading_facts",
    metadata,
    serial_id(),
    Column("submission_id", Text, nullable=False, unique=True),
    Column("created_at", UtcTime, nullable=False),
    Column("feature", Text, nullable=False, comment="validate-answer or code-check"),
    Column("user_hash", Text, index=True, comment="Null once erased"),
    Column("tutorial_slug", AnyText, comment="Null unless it names a published tutorial"),
    Column("step_number", Integer, nullable=False),
    Column("question_id", AnyText, comment="Null unless it names a published question"),
    Column("verdict", Text, nullable=False, comment="As first given: pass, partial, fail or error"),
    Column("error_reason", Text),
    Column("graded_by", Text, comment="rule, model, stored or override; null if nothing was asked"),
    Column("model", AnyText),
    Column("prompt_tokens", BigInteger, nullable=False),
    Column("completion_tokens", BigInteger, nullable=False),
    Column("latency_ms", Integer, nullable=False),
    Column("override_verdict", Text),
    Column("overridden_at", UtcTime, index=True),
)
