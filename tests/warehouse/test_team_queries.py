import pytest
from hypothesis import given
from hypothesis import strategies as st

from pipelines.warehouse.saved import SavedQuery, described, find_saved_queries
from tests.warehouse.rows import ask, call, column, refresh, team_query


def test_a_file_as_windows_saves_it_becomes_a_commented_table(home):
    call(home, 10)
    sql = """
        --Name : Tokens by feature
        -- One row per feature's
        -- whole history.

        -- Column Tokens: What it's used.
        SELECT feature, sum(prompt_tokens) AS tokens, total_cost(cost_usd) AS cost_usd -- from nowhere
        FROM model_calls GROUP BY ALL; -- The end.
    """
    team_query(home, "By-Feature.SQL", sql.replace("\n", "\r\n").encode("utf-8-sig"))
    for ignored in ("._By-Feature.sql", "notes.txt"):
        team_query(home, ignored, b"\0\xff")
    assert refresh(home).errors == {}
    assert ask(home, "FROM by_feature") == [("chat", 10, None)]
    listed = ask(home, "SELECT name, description FROM saved_queries WHERE table_name = 'by_feature'")
    assert listed == [("Tokens by feature", "One row per feature's whole history.")]
    comments = column(home, "SELECT comment FROM duckdb_columns() WHERE table_name = 'by_feature'")
    assert comments == [
        "See By-Feature.SQL.",
        "What it's used.",
        "Dollars; NULL if any part has no known price.",
    ]


def test_each_bad_file_fails_alone_and_says_why(home, tmp_path, monkeypatch):
    monkeypatch.setattr("pipelines.warehouse.results.TIME_LIMIT_SECONDS", 4)
    call(home, 10)
    (tmp_path / "private.txt").write_text("private")
    bad = {
        "typo.sql": ("SELEC 1", "syntax error"),
        "empty.sql": ("-- Nothing yet.", "exactly one SELECT"),
        "stacked.sql": ("SELECT 1; DROP TABLE model_calls", "exactly one SELECT"),
        "writes.sql": ("DELETE FROM model_calls", "exactly one SELECT"),
        "endless.sql": ("SELECT max(hash(range)) FROM range(1000000000000000)", "stopped after 4 seconds"),
        "reads.sql": (f"FROM read_text('{tmp_path}/private.txt')", "no files"),
        "model_calls.sql": ("SELECT 1", "already a table model_calls"),
        "daily_spend.sql": ("SELECT 1", "already a table daily_spend"),
        "good.sql": ("SELECT 1", "already a table good"),
        '2"; x.sql': ("SELECT 1", "must start with a letter"),
        "latin.sql": ("SELECT 'é'".encode("latin-1"), "UTF-8"),
        "wide.sql": ("SELECT 1".encode("utf-16-le"), "UTF-8"),
        "long.sql": ("SELECT 1" + " " * 100_000, "at most 100,000 bytes"),
        "hen.sql": ("FROM egg", "egg does not exist"),
        "egg.sql": ("FROM hen", "hen does not exist"),
    }
    for file, (sql, _) in bad.items():
        team_query(home, file, sql)
    team_query(home, "Good.sql", "SELECT calls FROM daily_spend")
    errors = refresh(home).errors
    assert errors.keys() == bad.keys()
    assert [file for file, (_, reason) in bad.items() if reason not in errors[file]] == []
    assert dict(ask(home, "SELECT file, error FROM saved_queries WHERE error IS NOT NULL")) == errors
    assert ask(home, "SELECT good.calls, prompt_tokens FROM good, model_calls") == [(1, 10)]


def test_queries_can_build_on_each_other_and_take_any_free_name(home):
    call(home, 10)
    team_query(home, "draft.sql", 'SELECT chat + 1 AS "a ""b" FROM "order"')
    team_query(home, "order.sql", "PIVOT result ON feature USING sum(calls)")
    team_query(home, "result.sql", "SELECT feature, calls FROM daily_spend")
    for _ in range(2):
        assert refresh(home).errors == {}
        assert ask(home, "FROM draft") == [(2,)]


@pytest.mark.parametrize("mishap", ["deleted", "broken"])
def test_no_stale_result_outlives_its_query(home, mishap):
    team_query(home, "mine.sql", "SELECT 1")
    refresh(home)
    team_query(home, "mine.sql", "SELECT nothing")
    if mishap == "deleted":
        (home.path / "queries" / "mine.sql").unlink()
    refresh(home)
    assert not ask(home, "FROM duckdb_tables() WHERE table_name = 'mine'")


def test_a_folder_or_dead_link_is_a_fault_of_its_own(home):
    (home.path / "queries" / "folder.sql").mkdir(parents=True)
    (home.path / "queries" / "link.sql").symlink_to("gone")
    assert [query.file for query in find_saved_queries(home) if query.fault] == ["folder.sql", "link.sql"]


@given(st.lists(st.sampled_from(["--", "name:", "totals:", "column a:", "\n", " "]) | st.text(max_size=4)))
def test_any_leading_comment_leaves_a_name_and_a_description(parts):
    query = described(SavedQuery("a.sql", "a", False, "a", "Unsaid."), "".join(parts))
    assert query.name.strip()
    assert query.description.strip()
    assert "\n" not in query.name + query.description
