"""Every expected value here is worked out by hand from the rows in `loaded`."""

from datetime import timedelta

import pytest

from core.config.pricing import Price, Pricing
from core.home import Home
from core.ledger.columns import now
from core.ledger.questions import chat_questions
from serving.chat.tools.analytics import BUILT_IN
from tests.support.needs import ROOT
from tests.support.site import sample_home
from tests.warehouse.rows import PRICING, ask, attempt, call, column, days_ago, insert, refresh, submission

TODAY, EDGE, BEFORE = (days_ago(days).date() for days in (0, 7, 8))
GIT, SQL = "git-first-commit", "sql-first-queries"


@pytest.fixture(scope="module")
def loaded(tmp_path_factory):
    home = Home(sample_home(tmp_path_factory.mktemp("home"), pricing=PRICING))
    edge, today = days_ago(7), days_ago(0)
    refused = {"verdict": "error", "graded_by": None}

    submission(home, 5_000, 500, created_at=edge - timedelta(microseconds=1), verdict="fail", user_hash="a")
    submission(home, 1_000, 100, created_at=edge, latency_ms=300, user_hash="a")
    submission(home, 2_000, 200, 1_000, created_at=today, verdict="fail", latency_ms=500, user_hash="b")
    submission(home, created_at=today, latency_ms=1, user_hash="b")
    submission(home, created_at=today, error_reason="disabled", latency_ms=9_999, **refused)
    in_sql = {"created_at": today, "tutorial_slug": "sql"}
    submission(home, 4_000, 0, model="house", verdict="error", error_reason="schema", **in_sql)
    submission(home, graded_by="stored", verdict="partial", override_verdict="pass", **in_sql)
    submission(home, graded_by="override", **in_sql)
    code = {"created_at": today, "feature": "code-check", "question_id": None}
    submission(home, 300, 30, **code)
    submission(home, 700, 70, **code)
    submission(home, error_reason="disabled", **refused, **code)
    call(home, 10_000, 1_000, created_at=today)
    call(home, 50, 5, created_at=today, estimated=True, outcome="cancelled")

    for slug, found in (("git", True), ("git", False), ("git", False), ("sql", True), (None, False)):
        insert(home, chat_questions, {"created_at": edge, "tutorial_slug": slug, "found": found})

    old = edge - timedelta(microseconds=1)
    attempt(home, "a", GIT, [1, 2], at=old)
    attempt(home, "b", GIT, [1, 2, 4], at=old)
    attempt(home, "c", GIT, [1], at=edge)
    attempt(home, "d", GIT, range(1, 7), at=old, finished=True, status="SUPERSEDED")
    attempt(home, "d", GIT, [1], at=old, number=2)
    attempt(home, "e", GIT, [1, 2, 3], at=old, status="SUPERSEDED")
    attempt(home, "e", GIT, [1], at=old, number=2)
    attempt(home, "a", SQL, range(1, 6), at=now(), finished=True)
    refresh(home)
    return home


def test_daily_spend_on_answers(loaded):
    assert ask(loaded, "FROM daily_spend_validate_answer") == [
        (TODAY, "house", 1, 4_000, 0, 4_000, None, 0, 1),
        (TODAY, "priced", 1, 2_000, 200, 2_200, 0.0015, 0.0015, 0),
        (TODAY, None, 3, 0, 0, 0, 0, 0, 0),
        (EDGE, "priced", 1, 1_000, 100, 1_100, 0.0012, 0.0012, 0),
        (BEFORE, "priced", 1, 5_000, 500, 5_500, 0.006, 0.006, 0),
    ]


def test_daily_spend_on_code(loaded):
    assert ask(loaded, "FROM daily_spend_code_check") == [
        (TODAY, "priced", 2, 1_000, 100, 1_100, 0.0012, 0.0012, 0)
    ]


def test_verdicts_include_disabled_rows_and_begin_at_midnight_seven_days_ago(loaded):
    assert ask(loaded, "FROM verdict_distribution") == [
        ("pass", None, 3, 1_100, 0.0012, 0.0012, 0),
        ("error", "disabled", 1, 0, 0, 0, 0),
        ("error", "schema", 1, 4_000, None, 0, 1),
        ("fail", None, 1, 2_200, 0.0015, 0.0015, 0),
        ("partial", None, 1, 0, 0, 0, 0),
    ]


def test_top_tutorials(loaded):
    assert ask(loaded, "FROM top_tutorials_by_spend") == [
        ("sql", 3, 4_000, 10, None, 0, 1),
        ("git", 3, 3_300, 267, 0.0027, 0.0027, 0),
    ]


def test_combined_spend_gives_the_known_part_of_an_unknown_cost(loaded):
    assert ask(loaded, "FROM combined_daily_spend") == [
        ("code-check", TODAY, 1_100, 2, 0.0012, 0.0012, 0),
        ("validate-answer", TODAY, 6_200, 5, None, 0.0015, 1),
        ("validate-answer", EDGE, 1_100, 1, 0.0012, 0.0012, 0),
        ("validate-answer", BEFORE, 5_500, 1, 0.006, 0.006, 0),
    ]


def test_daily_spend_covers_every_feature(loaded):
    assert ask(loaded, f"FROM daily_spend WHERE day = '{TODAY}' AND feature <> 'embedding'") == [
        (TODAY, "chat", "priced", 2, 1, 10_050, 0, 1_005, 11_055, 0.01206, 0.01206, 0),
        (TODAY, "code-check", "priced", 2, 0, 1_000, 0, 100, 1_100, 0.0012, 0.0012, 0),
        (TODAY, "validate-answer", "house", 1, 0, 4_000, 0, 0, 4_000, None, 0, 1),
        (TODAY, "validate-answer", "priced", 1, 0, 2_000, 1_000, 200, 2_200, 0.0015, 0.0015, 0),
    ]
    local = "SELECT DISTINCT cost_usd, sum_total_tokens > 0 FROM daily_spend WHERE feature = 'embedding'"
    assert ask(loaded, local) == [(0, True)]


def test_avoided_calls(loaded):
    assert ask(loaded, f"FROM avoided_model_calls WHERE day = '{TODAY}'") == [
        (TODAY, "code-check", 2, 2, 0, 0, 0, 0, 0),
        (TODAY, "validate-answer", 4, 1, 1, 1, 1, 3, 0.75),
    ]


def test_hardest_questions_go_by_the_overriding_verdict(loaded):
    assert ask(loaded, "FROM hardest_questions") == [
        ("git", 1, "validate-1", 4, 2, 2, 0, 2, 0, 0.5),
        ("sql", 1, "validate-1", 2, 0, 2, 0, 0, 1, 1),
    ]


def test_questions_without_a_step(loaded):
    rows = ask(loaded, "SELECT * EXCLUDE last_unanswered_at FROM unanswered_by_tutorial")
    assert rows == [("git", 3, 2, 0.6667), (None, 1, 1, 1), ("sql", 1, 0, 0)]


def test_a_completion_outlives_a_reset(loaded):
    rows = ask(loaded, "SELECT * EXCLUDE last_completed_at FROM completions")
    assert rows == [("TUTORIAL", GIT, 5, 1, 0.2, 0), ("TUTORIAL", SQL, 1, 1, 1, 1)]


def test_learners_give_up_at_their_first_undone_step_after_a_week_away(loaded):
    assert ask(loaded, "FROM abandoned_steps") == [(GIT, 3, 2, 5, 0.4), (GIT, 2, 1, 5, 0.2)]


def test_the_grading_queries_have_the_names_that_clients_rely_on(loaded):
    spend = "day modelName submissions sum_prompt_tokens sum_completion_tokens sum_total_tokens"
    expected = {
        "daily_spend_validate_answer": ("Daily token spend (validate-answer)", spend),
        "daily_spend_code_check": ("Daily token spend (code-check)", spend),
        "verdict_distribution": (
            "Verdict outcome distribution (validate-answer)",
            "verdict errorReason row_count sum_total_tokens",
        ),
        "top_tutorials_by_spend": (
            "Top tutorials by token spend, last 7 days (validate-answer)",
            "tutorialSlug submissions sum_total_tokens avg_latency_ms",
        ),
        "combined_daily_spend": (
            "Combined daily spend (both features)",
            "feature day sum_total_tokens submissions",
        ),
    }
    for table, (name, columns) in expected.items():
        listed = ask(loaded, f"SELECT name, visibility FROM saved_queries WHERE table_name = '{table}'")
        assert listed == [(f"AI grading — {name}", "shared-admins")]
        described = column(loaded, f"SELECT column_name FROM (DESCRIBE {table})")
        assert described == [*columns.split(), "cost_usd", "known_cost_usd", "unpriced_calls"]


def test_every_table_and_column_says_what_it_means(loaded):
    assert not ask(loaded, "FROM duckdb_tables() WHERE coalesce(comment, '') NOT LIKE 'One row%'")
    assert not ask(
        loaded, "FROM duckdb_columns() WHERE NOT internal AND coalesce(comment, 'See ') LIKE 'See %'"
    )


def test_the_chat_tool_names_every_built_in_query(loaded):
    assert set(column(loaded, "SELECT table_name FROM saved_queries")) == set(BUILT_IN)


def test_the_manual_names_every_table_column_and_pricing_option(loaded):
    manual = (ROOT / "docs" / "analytics.md").read_text()
    names = ask(loaded, "SELECT table_name, column_name FROM duckdb_columns() WHERE NOT internal")
    options = {*Pricing.__struct_fields__, *Price.__struct_fields__}
    assert {name for name in options.union(*names) if f"`{name}`" not in manual} == set()
