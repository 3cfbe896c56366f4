"""The warehouse over a ledger of a million model calls: `python -m bench.warehouse [--scale 10]`."""

import argparse
import json
import random
import statistics
import time
import uuid
from datetime import timedelta
from itertools import count

import duckdb

from bench.common import STEPWISE, corpus_home, print_table, timed
from core.catalog.reader import Catalog
from core.home import Home
from core.ledger.calls import model_calls
from core.ledger.columns import now
from core.ledger.erasure import erase_user
from core.ledger.facts import grading_facts
from core.ledger.progress import progress
from core.ledger.questions import chat_questions

MODELS = ("gpt-4o-mini", "gpt-5-mini", "anthropic--claude-4.6-sonnet", "gemini-2.5-pro", "house-model")
FEATURES = ("chat",) * 4 + ("validate-answer",) * 4 + ("code-check", "embedding")
BATCH = 10_000


class Traffic:
    """Half of the calls are gradings; there is a learner per 50 calls and a progress record per 5."""

    def __init__(self, home, calls):
        self.home, self.random, self.attempts = home, random.Random(1), count(1)
        self.slugs = list(Catalog.current(home).tutorials)
        self.users = [home.user_hash(f"learner-{number}") for number in range(calls // 50)]

    def write(self, calls, period):
        start = now() - period
        for first in range(0, calls, BATCH):
            rows = {model_calls: [], grading_facts: [], chat_questions: [], progress: []}
            for number in range(first, min(first + BATCH, calls)):
                for table, row in self._request(start + period * number / calls):
                    rows[table].append(row)
            with self.home.ledger.write() as connection:
                for table, values in rows.items():
                    connection.execute(table.insert(), values)

    def _request(self, moment):
        pick, between = self.random.choice, self.random.randrange
        feature, user, slug = pick(FEATURES), pick(self.users), pick(self.slugs)
        request = str(uuid.UUID(int=self.random.getrandbits(128)))
        where = {"created_at": moment, "tutorial_slug": slug}
        both = where | {"feature": feature, "model": pick(MODELS), "user_hash": user}
        both |= {"prompt_tokens": between(300, 9000), "completion_tokens": between(10, 600)}
        both |= {"latency_ms": between(200, 6000)}
        usage = {"cached_tokens": pick((0, 0, 256)), "cache_write_tokens": 0, "estimated": not between(50)}
        yield model_calls, both | usage | {"outcome": "ok", "request_id": request}
        if feature == "chat":
            yield chat_questions, where | {"found": bool(between(10))}
        elif feature != "embedding":
            step = between(1, 6)
            graded = {"verdict": pick(("pass", "pass", "partial", "fail")), "graded_by": "model"}
            question = {"step_number": step, "question_id": f"validate-{step}"}
            yield grading_facts, both | graded | question | {"submission_id": request}
        if not between(15):
            attempt = {"user_hash": user, "slug": slug, "attempt_number": next(self.attempts)}
            attempt |= {"updated_at": moment}
            tasks = [("TUTORIAL", 0, "IN_PROGRESS", 40), *(("STEP", n, "COMPLETED", 100) for n in (1, 2))]
            for task in tasks:
                columns = ("task_type", "step_number", "status", "progress")
                yield progress, attempt | dict(zip(columns, task, strict=True))


def slowest_saved_table(export):
    with duckdb.connect(export, read_only=True) as connection:
        tables = [name for (name,) in connection.sql("SELECT table_name FROM saved_queries").fetchall()]

    def read(table):
        started = time.perf_counter()
        with duckdb.connect(export, read_only=True) as connection:
            connection.sql(f"FROM {table}").fetchall()
        return time.perf_counter() - started

    return max((statistics.median(read(table) for _ in range(5)), table) for table in tables)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", type=int, default=1, choices=(1, 10), help="millions of calls")
    calls = parser.parse_args().scale * 1_000_000
    home = Home(corpus_home())
    traffic = Traffic(home, calls)

    def measured(what, target, *command):
        run = timed(STEPWISE, *(command or ("report", "--json")), "--home", home.path)
        json.loads(run.output)
        return what, f"{run.seconds:.2f} s", f"{run.megabytes:,.0f} MB", target if calls == 1_000_000 else ""

    traffic.write(calls, timedelta(days=365))
    rows = [measured(f"First load of {calls:,} calls", "30 s, 1 GB")]
    traffic.write(1_000, timedelta(seconds=1))
    rows.append(measured("Refresh after 1,000 more", "10 s"))
    erase_user(home.ledger, "learner-1", home.user_hash("learner-1"))
    rows.append(measured("Refresh after an erasure", ""))
    query = "SELECT model, total_cost(cost_usd) FROM model_calls GROUP BY model"
    rows.append(measured("`stepwise sql` over every call", "", "sql", query, "--json"))
    export = home.path / "spend.duckdb"
    seconds, table = slowest_saved_table(export)
    rows.append(
        (f"Open and read the slowest saved table, `{table}`", f"{seconds * 1000:.0f} ms", "", "100 ms")
    )
    print_table(("Task", "Time", "Peak memory", "Target"), rows)
    print(f"\nspend.duckdb: {export.stat().st_size / 2**20:,.0f} MB")


if __name__ == "__main__":
    main()
