"""The first tables, and the key behind user hashes."""

import os

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

SERIAL = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    op.create_table(
        "CodeCheckSubmissions",
        sa.Column("ID", sa.Text(), nullable=False),
        sa.Column("createdAt", sa.DateTime(), nullable=False),
        sa.Column("user_ID", sa.Text(), nullable=False),
        sa.Column("tutorialSlug", sa.Text(), nullable=False),
        sa.Column("stepNumber", sa.Integer(), nullable=False),
        sa.Column("verdict", sa.Text(), nullable=False),
        sa.Column("summary", sa.Text()),
        sa.Column("modelName", sa.Text()),
        sa.Column("promptTokens", sa.BigInteger(), nullable=False),
        sa.Column("completionTokens", sa.BigInteger(), nullable=False),
        sa.Column("latencyMs", sa.Integer(), nullable=False),
        sa.Column("errorReason", sa.Text()),
        sa.Column("submittedCode", sa.Text(), nullable=False),
        sa.Column("language", sa.Text()),
        sa.Column("suggestions", sa.Text()),
        sa.Column("correctAspects", sa.Text()),
        sa.Column("gradedBy", sa.Text()),
        sa.Column("answerKey", sa.Text()),
        sa.Column("flaggedAt", sa.DateTime()),
        sa.Column("overrideVerdict", sa.Text()),
        sa.Column("overriddenAt", sa.DateTime()),
        sa.PrimaryKeyConstraint("ID"),
    )
    op.create_index("CodeCheckSubmissions_by_user", "CodeCheckSubmissions", ["user_ID", "stepNumber"])
    op.create_index("ix_CodeCheckSubmissions_answerKey", "CodeCheckSubmissions", ["answerKey"])
    op.create_index("ix_CodeCheckSubmissions_createdAt", "CodeCheckSubmissions", ["createdAt"])
    op.create_table(
        "ValidateAnswerSubmissions",
        sa.Column("ID", sa.Text(), nullable=False),
        sa.Column("createdAt", sa.DateTime(), nullable=False),
        sa.Column("user_ID", sa.Text(), nullable=False),
        sa.Column("tutorialSlug", sa.Text(), nullable=False),
        sa.Column("stepNumber", sa.Integer(), nullable=False),
        sa.Column("verdict", sa.Text(), nullable=False),
        sa.Column("summary", sa.Text()),
        sa.Column("modelName", sa.Text()),
        sa.Column("promptTokens", sa.BigInteger(), nullable=False),
        sa.Column("completionTokens", sa.BigInteger(), nullable=False),
        sa.Column("latencyMs", sa.Integer(), nullable=False),
        sa.Column("errorReason", sa.Text()),
        sa.Column("questionId", sa.Text()),
        sa.Column("questionText", sa.Text()),
        sa.Column("correctAnswer", sa.Text()),
        sa.Column("submittedAnswer", sa.Text(), nullable=False),
        sa.Column("hint", sa.Text()),
        sa.Column("promptVersion", sa.Text()),
        sa.Column("gradedBy", sa.Text()),
        sa.Column("answerKey", sa.Text()),
        sa.Column("flaggedAt", sa.DateTime()),
        sa.Column("overrideVerdict", sa.Text()),
        sa.Column("overriddenAt", sa.DateTime()),
        sa.PrimaryKeyConstraint("ID"),
    )
    op.create_index(
        "ValidateAnswerSubmissions_by_user", "ValidateAnswerSubmissions", ["user_ID", "stepNumber"]
    )
    op.create_index("ix_ValidateAnswerSubmissions_answerKey", "ValidateAnswerSubmissions", ["answerKey"])
    op.create_index("ix_ValidateAnswerSubmissions_createdAt", "ValidateAnswerSubmissions", ["createdAt"])
    op.create_table(
        "admissions",
        sa.Column("id", SERIAL, nullable=False),
        sa.Column("bucket", sa.Text(), nullable=False),
        sa.Column("expires_at", sa.DateTime(), nullable=False),
        sa.PrimaryKeyConstraint("id"),
        sqlite_autoincrement=True,
    )
    op.create_index("admissions_by_bucket", "admissions", ["bucket", "expires_at"])
    op.create_table(
        "budgeted_tokens",
        sa.Column("day", sa.Date(), nullable=False),
        sa.Column("tokens", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("day"),
    )
    op.create_table(
        "chat_questions",
        sa.Column("id", SERIAL, nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.Column("tutorial_slug", sa.Text()),
        sa.Column("found", sa.Boolean(), nullable=False),
        sa.Column("user_hash", sa.Text()),
        sa.Column("question", sa.Text()),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("chat_questions_by_outcome", "chat_questions", ["found", "created_at"])
    op.create_index("ix_chat_questions_user_hash", "chat_questions", ["user_hash"])
    op.create_table(
        "chat_settings",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("changes", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_table(
        "erasures",
        sa.Column("id", SERIAL, nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.Column("user_hash", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("ix_erasures_user_hash", "erasures", ["user_hash"])
    op.create_table(
        "grading_facts",
        sa.Column("id", SERIAL, nullable=False),
        sa.Column("submission_id", sa.Text(), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.Column("feature", sa.Text(), nullable=False),
        sa.Column("user_hash", sa.Text()),
        sa.Column("tutorial_slug", sa.Text()),
        sa.Column("step_number", sa.Integer(), nullable=False),
        sa.Column("question_id", sa.Text()),
        sa.Column("verdict", sa.Text(), nullable=False),
        sa.Column("error_reason", sa.Text()),
        sa.Column("graded_by", sa.Text()),
        sa.Column("model", sa.Text()),
        sa.Column("prompt_tokens", sa.BigInteger(), nullable=False),
        sa.Column("completion_tokens", sa.BigInteger(), nullable=False),
        sa.Column("latency_ms", sa.Integer(), nullable=False),
        sa.Column("override_verdict", sa.Text()),
        sa.Column("overridden_at", sa.DateTime()),
        sa.PrimaryKeyConstraint("id"),
        sa.UniqueConstraint("submission_id"),
    )
    op.create_index("ix_grading_facts_overridden_at", "grading_facts", ["overridden_at"])
    op.create_index("ix_grading_facts_user_hash", "grading_facts", ["user_hash"])
    op.create_table(
        "keys",
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("value", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("name"),
    )
    op.create_table(
        "logouts",
        sa.Column("login_id", sa.Text(), nullable=False),
        sa.Column("ended_at", sa.DateTime(), nullable=False),
        sa.PrimaryKeyConstraint("login_id"),
    )
    op.create_index("ix_logouts_ended_at", "logouts", ["ended_at"])
    op.create_table(
        "model_calls",
        sa.Column("id", SERIAL, nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.Column("feature", sa.Text(), nullable=False),
        sa.Column("model", sa.Text(), nullable=False),
        sa.Column("outcome", sa.Text(), nullable=False),
        sa.Column("prompt_tokens", sa.BigInteger(), nullable=False),
        sa.Column("completion_tokens", sa.BigInteger(), nullable=False),
        sa.Column("cached_tokens", sa.BigInteger(), nullable=False),
        sa.Column("cache_write_tokens", sa.BigInteger(), nullable=False),
        sa.Column("estimated", sa.Boolean(), nullable=False),
        sa.Column("latency_ms", sa.Integer(), nullable=False),
        sa.Column("request_id", sa.Text()),
        sa.Column("user_hash", sa.Text()),
        sa.Column("tutorial_slug", sa.Text()),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("ix_model_calls_user_hash", "model_calls", ["user_hash"])
    op.create_table(
        "overrides",
        sa.Column("answer_key", sa.Text(), nullable=False),
        sa.Column("verdict", sa.Text(), nullable=False),
        sa.Column("summary", sa.Text()),
        sa.Column("hint", sa.Text()),
        sa.PrimaryKeyConstraint("answer_key"),
    )
    op.create_table(
        "preferences",
        sa.Column("user_hash", sa.Text(), nullable=False),
        sa.Column("deployment", sa.Text()),
        sa.Column("role", sa.Text()),
        sa.PrimaryKeyConstraint("user_hash"),
    )
    op.create_table(
        "progress",
        sa.Column("id", SERIAL, nullable=False),
        sa.Column("user_hash", sa.Text(), nullable=False),
        sa.Column("task_type", sa.Text(), nullable=False),
        sa.Column("slug", sa.Text(), nullable=False),
        sa.Column("step_number", sa.Integer(), nullable=False),
        sa.Column("attempt_number", sa.Integer(), nullable=False),
        sa.Column("status", sa.Text(), nullable=False),
        sa.Column("progress", sa.Integer(), nullable=False),
        sa.Column("completion_date", sa.DateTime()),
        sa.Column("event", sa.Text()),
        sa.Column("updated_at", sa.DateTime(), nullable=False),
        sa.PrimaryKeyConstraint("id"),
        sa.UniqueConstraint(
            "user_hash", "task_type", "slug", "step_number", "attempt_number", name="one_per_task"
        ),
    )
    op.create_index("ix_progress_updated_at", "progress", ["updated_at"])
    op.create_table(
        "published_specs",
        sa.Column("slug", sa.Text(), nullable=False),
        sa.Column("revision", sa.Text(), nullable=False),
        sa.Column("specs", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("slug"),
    )
    op.create_table(
        "run_requests",
        sa.Column("initiator", sa.Text(), nullable=False),
        sa.Column("requested_at", sa.DateTime(), nullable=False),
        sa.PrimaryKeyConstraint("initiator"),
    )
    op.create_table(
        "runs",
        sa.Column("id", SERIAL, nullable=False),
        sa.Column("initiator", sa.Text(), nullable=False),
        sa.Column("status", sa.Text(), nullable=False),
        sa.Column("started_at", sa.DateTime(), nullable=False),
        sa.Column("finished_at", sa.DateTime()),
        sa.Column("error", sa.Text()),
        sa.Column("dagster_run_id", sa.Text()),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_table(
        "snapshots",
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("version", sa.Text(), nullable=False),
        sa.Column("checksum", sa.Text(), nullable=False),
        sa.Column("receipt", sa.Text()),
        sa.Column("published_at", sa.DateTime(), nullable=False),
        sa.PrimaryKeyConstraint("kind"),
    )
    op.create_table(
        "sources",
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("options", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("name"),
    )
    op.create_table(
        "stored_verdicts",
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("answer_key", sa.Text(), nullable=False),
        sa.Column("user_hash", sa.Text(), nullable=False),
        sa.Column("holder", sa.Text(), nullable=False),
        sa.Column("leased_until", sa.DateTime(), nullable=False),
        sa.Column("feedback", sa.Text()),
        sa.PrimaryKeyConstraint("key"),
    )
    op.create_index("ix_stored_verdicts_answer_key", "stored_verdicts", ["answer_key"])
    op.create_index("ix_stored_verdicts_user_hash", "stored_verdicts", ["user_hash"])
    keys = sa.table("keys", sa.column("name"), sa.column("value"))
    op.execute(keys.insert().values(name="user_hash", value=os.urandom(32).hex()))
