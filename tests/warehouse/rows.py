"""Writing ledger rows at chosen times, and reading the export as an analyst would."""

import uuid
from datetime import timedelta

import duckdb

from core.ledger.calls import model_calls
from core.ledger.columns import now
from core.ledger.facts import grading_facts
from core.ledger.progress import progress
from pipelines.warehouse import refresh as refreshing
from pipelines.warehouse.saved import find_saved_queries

# A dollar per million tokens in, two out and a tenth cached, so that costs can be checked by eye.
PRICING = {"models": {"priced": {"input": 1, "output": 2, "cached_input": 0.1}}}


def days_ago(days):
    """At midnight."""
    return now().replace(hour=0, minute=0, second=0, microsecond=0) - timedelta(days=days)


def insert(home, table, *rows):
    with home.ledger.write() as connection:
        for row in rows:
            connection.execute(table.insert(), row)


def change(home, statement):
    with home.ledger.write() as connection:
        connection.execute(statement)


def call_row(prompt=100, completion=20, cached=0, **columns):
    return {
        "created_at": now(),
        "feature": "chat",
        "model": "priced",
        "outcome": "ok",
        "prompt_tokens": prompt,
        "completion_tokens": completion,
        "cached_tokens": cached,
        "cache_write_tokens": 0,
        "estimated": False,
        "latency_ms": 5,
    } | columns


def call(home, *tokens, **columns):
    insert(home, model_calls, call_row(*tokens, **columns))


def submission(home, prompt=0, completion=0, cached=0, *, metered=True, **columns):
    """With tokens it was graded by the model, and its call is recorded too. Returns its id."""
    fact = {
        "submission_id": str(uuid.uuid4()),
        "created_at": now(),
        "feature": "validate-answer",
        "user_hash": None,
        "tutorial_slug": "git",
        "step_number": 1,
        "question_id": "validate-1",
        "verdict": "pass",
        "graded_by": "model" if prompt else "rule",
        "model": "priced" if prompt else None,
        "prompt_tokens": prompt,
        "completion_tokens": completion,
        "latency_ms": 10,
    } | columns
    insert(home, grading_facts, fact)
    if prompt and metered:
        shared = {name: fact[name] for name in ("created_at", "feature", "model", "user_hash")}
        call(home, prompt, completion, cached, request_id=fact["submission_id"], **shared)
    return fact["submission_id"]


def attempt(home, user, slug, steps, *, at, finished=False, number=1, status=None):
    """A learner's records for one attempt at a tutorial."""
    shared = {"user_hash": user, "slug": slug, "attempt_number": number, "updated_at": at}
    done = {"status": status or "COMPLETED", "progress": 100, "completion_date": at}
    whole = done if finished else {"status": status or "IN_PROGRESS", "progress": 10 * len(steps)}
    records = [shared | done | {"task_type": "STEP", "step_number": step} for step in steps]
    insert(home, progress, shared | whole | {"task_type": "TUTORIAL", "step_number": 0}, *records)


def refresh(home):
    return refreshing.refresh(home, find_saved_queries(home))


def ask(home, query):
    with duckdb.connect(home.path / "spend.duckdb", read_only=True) as connection:
        return connection.execute(query).fetchall()


def column(home, query):
    return [value for (value,) in ask(home, query)]


def team_query(home, file, sql):
    folder = home.path / "queries"
    folder.mkdir(exist_ok=True)
    (folder / file).write_bytes(sql if isinstance(sql, bytes) else sql.encode())
