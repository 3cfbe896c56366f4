import csv
import io
import json
import shutil
import stat
import subprocess
import sys
from contextlib import contextmanager

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cli.tables import csv_cell
from core.home import Home
from tests.support.needs import program, require
from tests.support.site import stepwise, write_config
from tests.warehouse.rows import PRICING, ask, call, days_ago, refresh, submission, team_query


@pytest.fixture(scope="module")
def loaded(tmp_path_factory):
    home = Home(write_config(tmp_path_factory.mktemp("home"), pricing=PRICING))
    call(home, 17_903, 10, 17_817)
    refresh(home)
    return home


def sql(home, query, *options, **more):
    return stepwise("sql", query, "--home", home.path, *options, **more)


def test_report_prints_spend_and_what_is_unknown_even_if_a_team_query_fails(home):
    write_config(home.path, pricing=PRICING)
    call(home, 1_000_000, 250_000, estimated=True)
    call(home, 9, 9, created_at=days_ago(30))
    submission(home, 500, 50, model="[red]house\x1b[2J")
    submission(home, graded_by="stored")
    team_query(home, "broken.sql", "SELECT nothing")
    finished = stepwise("report", "--home", home.path)
    lines = [" ".join(line.split()) for line in finished.stdout.splitlines()]
    assert "chat priced 1 1,000,000 0 250,000 $1.5000" in lines
    assert "validate-answer [red]house [2J 1 500 0 50 unknown" in lines
    assert "Total 2 1,000,500 0 250,050 over $1.5000" in lines
    assert "validate-answer 2 1 0 1 0" in lines
    assert "No price is known for 1 call to [red]house [2J" in finished.stdout
    assert finished.returncode == 1
    assert finished.stderr.startswith("Error: queries/broken.sql failed: Binder Error")
    assert finished.stderr.count("\n") == 1


def test_a_mistyped_home_is_not_reported_as_free(tmp_path):
    finished = stepwise("report", "--home", tmp_path / "typo")
    assert "There is no ledger" in finished.stderr
    assert not (tmp_path / "typo").exists()


def test_sql_rebuilds_a_lost_warehouse(home):
    call(home)
    refresh(home)
    shutil.rmtree(home.path / "warehouse")
    assert json.loads(sql(home, "SELECT count(*) AS n FROM model_calls", "--json").stdout) == [{"n": 1}]


def test_json_keeps_types_and_is_strictly_json(loaded):
    query = """
        SELECT sum(prompt_tokens) a, total_cost(cost_usd) a, 'nan'::DOUBLE b, 1.5 c, DATE '2026-01-02' d,
            TIMESTAMP '2026-01-02 03:04:05' e, [{'k': NULL}] f FROM model_calls;
    """
    expected = {"a": 17_903, "a_1": 0.0018877, "b": None, "c": 1.5, "d": "2026-01-02"}
    expected |= {"e": "2026-01-02T03:04:05+00:00", "f": [{"k": None}]}
    assert json.loads(sql(loaded, "-", "--json", input="\ufeff" + query).stdout) == [expected]
    assert json.loads(sql(loaded, "FROM progress", "--json").stdout) == []


def test_csv_disarms_formulas_and_leaves_numbers_alone(loaded):
    query = """SELECT '=1+1' AS "@x", ' +2' b, -3 c, -0.5 d, 0.000025::DOUBLE e, 'a,"b"' f, NULL g"""
    header, row = csv.reader(io.StringIO(sql(loaded, query, "--format", "CSV").stdout))
    assert header[0] == "'@x"
    assert row == ["'=1+1", "' +2", "-3", "-0.5", "0.000025", 'a,"b"', ""]


@given(st.text(" \t\r\n\xa0"), st.sampled_from("=+-@"), st.text())
def test_no_text_cell_begins_a_formula(space, sign, rest):
    assert csv_cell(space + sign + rest) == "'" + space + sign + rest


def test_a_table_shows_text_as_it_is_and_says_when_it_is_cut(loaded):
    printed = sql(loaded, "SELECT '[bold]x[/nope] :smile:' || chr(27) AS a, range FROM range(1500)").stdout
    assert "[bold]x[/nope] :smile:     999\n" in printed
    assert "\x1b" not in printed
    assert "1,500 rows; these are the first 1,000" in printed
    assert sql(loaded, "FROM range(2500)", "--csv").stdout.split()[1:] == list(map(str, range(2500)))


@pytest.mark.parametrize(
    ("query", "reason"),
    [
        ("FROM read_text('{home}/stepwise.toml')", "no files"),
        ("FROM glob('{home}/*')", "no files"),
        ("COPY prices TO '{home}/out.csv'", "exactly one SELECT"),
        ("SET enable_external_access = true; SELECT 1", "exactly one SELECT"),
        ("DELETE FROM model_calls", "exactly one SELECT"),
        ("SELECT levenshtein(repeat('a', 900000), repeat('b', 900000))", "stopped after 3 seconds"),
        ("SELECT len(repeat(repeat('a', 1000000), 4000))", "memory"),
        ("SELECT " + "(" * 20_000, "Parser Error"),
    ],
    ids=lambda value: value[:25],
)
def test_sql_refuses_in_one_line(loaded, query, reason):
    finished = sql(loaded, query.format(home=loaded.path), "--timeout", 3)
    assert (finished.returncode, finished.stdout) == (1, "")
    assert reason in finished.stderr
    assert finished.stderr.count("\n") == 1
    assert not (loaded.path / "out.csv").exists()


@contextmanager
def analyst(path, statements):
    """Another process, which keeps the file open for writing until it is killed."""
    script = "import duckdb, sys; c = duckdb.connect(sys.argv[1]).execute(sys.argv[2]); input('held\\n')"
    command = [sys.executable, "-c", script, path, statements]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        assert process.stdout.readline()
        yield
        process.kill()


def test_an_analyst_who_holds_the_export_for_writing_blocks_nobody(home):
    call(home, 1)
    refresh(home)
    export, log = home.path / "spend.duckdb", home.path / "spend.duckdb.wal"
    export.chmod(0o644)
    with analyst(export, "CREATE TABLE scribble AS SELECT 1; DELETE FROM model_calls"):
        assert log.exists()
        call(home, 2)
        assert json.loads(stepwise("report", "--json", "--home", home.path).stdout)["total"]["calls"] == 2
        assert json.loads(sql(home, "SELECT calls FROM daily_spend", "--json").stdout) == [{"calls": 2}]
    assert not log.exists()
    assert stat.S_IMODE(export.stat().st_mode) == 0o444
    assert ask(home, "SELECT count(*) FROM model_calls") == [(2,)]
    assert not ask(home, "FROM duckdb_tables() WHERE table_name = 'scribble'")


def test_duckdb_2_opens_the_export(loaded, tmp_path):
    python = [
        program("uv"),
        "run",
        "--quiet",
        "--no-project",
        "--isolated",
        "--with",
        "duckdb>=2",
        "python",
        "-c",
    ]
    installed = subprocess.run([*python, "import duckdb"], cwd=tmp_path, capture_output=True, timeout=600)
    require(installed.returncode == 0, "uv cannot install DuckDB 2")
    script = """if True:
        import duckdb, sys
        c = duckdb.connect(sys.argv[1], read_only=True)
        for (table,) in c.sql("SHOW TABLES").fetchall():
            c.sql(f"FROM {table}").fetchall()
        cost = c.sql("SELECT total_cost(cost_usd) FROM model_calls").fetchall()[0][0]
        print(int(duckdb.__version__.split(".")[0]) >= 2, cost)
    """
    export = loaded.path / "spend.duckdb"
    assert subprocess.check_output([*python, script, export], cwd=tmp_path).split() == [b"True", b"0.0018877"]
