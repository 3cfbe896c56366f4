"""The warehouse follows the ledger, on both databases, through everything that can happen to it."""

import shutil
import sqlite3
from contextlib import closing

import duckdb
import pytest
from sqlalchemy import delete, update

from core.home import Home
from core.ledger.calls import model_calls
from core.ledger.columns import now
from core.ledger.erasure import erase_user
from core.ledger.facts import grading_facts
from core.ledger.progress import progress, supersede
from core.ledger.snapshots import current_snapshot
from core.warehouse.reader import open_warehouse, read_once
from pipelines.warehouse import ledger_copy
from tests.support.site import sample_home, write_config
from tests.warehouse.rows import (
    PRICING,
    ask,
    attempt,
    call,
    call_row,
    change,
    column,
    days_ago,
    refresh,
    submission,
)

PROMPTS = "SELECT prompt_tokens FROM model_calls ORDER BY id"


def test_only_new_rows_are_read(any_home):
    for prompt in range(1, 11):
        call(any_home, prompt)
    submission(any_home, created_at=days_ago(1))
    attempt(any_home, "a", "git", [1], at=now())
    assert refresh(any_home).rows_read == {
        "model_calls": 10,
        "submissions": 1,
        "chat_lookups": 0,
        "progress": 2,
    }
    assert not any(refresh(any_home).rows_read.values())
    for prompt in (11, 12, 2**40):
        call(any_home, prompt)
    assert refresh(any_home).rows_read["model_calls"] == 3
    assert column(any_home, PROMPTS) == [*range(1, 13), 2**40]


@pytest.mark.parametrize("any_home", ["postgresql"], indirect=True)
def test_a_row_that_commits_after_its_successors_is_not_lost(any_home):
    with any_home.ledger.write() as slow:
        slow.execute(model_calls.insert(), call_row(1))
        for prompt in range(2, 10):
            call(any_home, prompt)
        refresh(any_home)
        assert column(any_home, PROMPTS) == list(range(2, 10))
    assert refresh(any_home).rows_read["model_calls"] == 3
    assert column(any_home, PROMPTS) == list(range(1, 10))


def test_all_tables_show_one_moment_of_the_ledger(any_home, monkeypatch):
    copy_changes = ledger_copy._copy_changes

    def while_grading_goes_on(*arguments):
        submission(any_home, 100)
        return copy_changes(*arguments)

    submission(any_home, 100)
    monkeypatch.setattr(ledger_copy, "_copy_changes", while_grading_goes_on)
    assert refresh(any_home).rows_read == {
        "model_calls": 1,
        "submissions": 1,
        "chat_lookups": 0,
        "progress": 0,
    }


def test_a_submission_gets_its_cost_when_its_call_is_recorded_late(home):
    home = Home(write_config(home.path, pricing=PRICING))
    late = submission(home, 1_000, 100, metered=False)
    submission(home)
    costs = "SELECT cost_usd, cached_tokens FROM submissions ORDER BY id"
    refresh(home)
    assert ask(home, costs) == [(None, 0), (0, 0)]
    call(home, 1_000, 100, 500, feature="validate-answer", request_id=late, created_at=days_ago(1))
    refresh(home)
    assert ask(home, costs) == [(0.00075, 500), (0, 0)]


def test_overrides_and_resets_of_old_rows_arrive(any_home):
    for _ in range(6):
        submission(any_home, verdict="fail")
    attempt(any_home, "a", "git", [1], at=days_ago(3))
    refresh(any_home)
    for verdict in ("pass", "fail"):
        overridden = {"override_verdict": verdict, "overridden_at": days_ago(1)}
        change(any_home, update(grading_facts).where(grading_facts.c.id == 2).values(overridden))
        refresh(any_home)
        assert ask(any_home, "SELECT verdict, override_verdict FROM submissions WHERE id = 2") == [
            ("fail", verdict)
        ]
    with any_home.ledger.write() as connection:
        supersede(connection, "a", "git")
    refresh(any_home)
    assert column(any_home, "SELECT status FROM progress") == ["SUPERSEDED"] * 2


def test_an_erased_user_leaves_the_file_and_spend_stays(any_home):
    gone, stays = (any_home.user_hash(name) for name in ("learner-1", "learner-2"))
    for user in (gone, stays) * 5:
        submission(any_home, 100, 20, user_hash=user)
    for user in (stays, gone):
        attempt(any_home, user, "git", [1, 2], at=now())
    refresh(any_home)
    export, spend = any_home.path / "spend.duckdb", ask(any_home, "FROM daily_spend")
    assert gone.encode() in export.read_bytes()

    assert erase_user(any_home.ledger, "learner-1", gone)
    assert not any(refresh(any_home).rows_read.values())
    assert ask(any_home, "FROM daily_spend") == spend
    assert gone.encode() not in export.read_bytes()
    assert stays.encode() in export.read_bytes()
    assert ask(any_home, "SELECT count(*), count(user_hash) FROM submissions") == [(10, 5)]
    assert column(any_home, "SELECT DISTINCT user_hash FROM progress") == [stays]
    assert not ask(any_home, "FROM duckdb_columns() WHERE NOT internal AND comment IS NULL")
    assert not ask(any_home, "FROM duckdb_tables() WHERE comment IS NULL")
    refresh(any_home)  # Fails if rewriting the file lost its macros.


def test_a_user_who_returns_after_erasure_keeps_the_new_rows(any_home):
    user = any_home.user_hash("learner-1")
    submission(any_home, 1, user_hash=user)
    attempt(any_home, user, "git", [1], at=now())
    refresh(any_home)
    erase_user(any_home.ledger, "learner-1", user)
    # Stamped before the erasure, as by a machine whose clock is behind.
    submission(any_home, 2, user_hash=user, created_at=days_ago(1))
    attempt(any_home, user, "sql", [1], at=days_ago(1))
    call(any_home, 3, user_hash=any_home.user_hash("learner-2"))
    refresh(any_home)
    erase_user(any_home.ledger, "learner-2", any_home.user_hash("learner-2"))
    refresh(any_home)
    assert column(any_home, "SELECT user_hash FROM model_calls ORDER BY id") == [None, user, None]
    assert column(any_home, "SELECT slug FROM progress") == ["sql", "sql"]


def test_rows_that_the_ledger_no_longer_has_are_dropped(any_home):
    for prompt in range(1, 14):
        call(any_home, prompt)
    attempt(any_home, "a", "git", [1], at=now())
    refresh(any_home)
    change(any_home, delete(model_calls).where(model_calls.c.id.not_in([1, 9])))
    change(any_home, delete(progress))
    refresh(any_home)
    assert column(any_home, PROMPTS) == [1, 9]
    assert not ask(any_home, "FROM progress")


def test_a_restored_ledger_that_reuses_ids_replaces_what_was_loaded(home, tmp_path):
    call(home, 1)
    call(home, 2, model="lost")
    refresh(home)
    with (
        closing(sqlite3.connect(home.ledger_file)) as live,
        closing(sqlite3.connect(tmp_path / "b")) as backup,
    ):
        live.execute("DELETE FROM model_calls WHERE id = 2")
        live.commit()
        live.backup(backup)
        backup.backup(live)
    call(home, 2, model="new")
    refresh(home)
    assert ask(home, "SELECT id, model FROM model_calls ORDER BY id") == [(1, "priced"), (2, "new")]


@pytest.mark.parametrize("mishap", ["deleted", "damaged", "of another version"])
def test_an_unusable_snapshot_is_rebuilt_from_the_ledger(home, mishap, monkeypatch):
    call(home, 7)
    path = home.store.path(refresh(home).snapshot.name)
    if mishap == "deleted":
        shutil.rmtree(path.parent)
    elif mishap == "damaged":
        path.write_bytes(path.read_bytes()[:20_000])
    else:
        monkeypatch.setattr("pipelines.warehouse.draft.LAYOUT", "newer")
    assert refresh(home).rows_read["model_calls"] == 1
    assert column(home, PROMPTS) == [7]


def test_text_that_databases_refuse_is_loaded(any_home):
    call(any_home, model="a\0\ud800'b")
    refresh(any_home)
    assert ask(any_home, "SELECT calls, cost_usd FROM daily_spend") == [(1, None)]


def test_a_damaged_catalog_does_not_hold_up_spend(tmp_path):
    home = Home(sample_home(tmp_path / "home"))
    refresh(home)
    home.store.path(current_snapshot(home.ledger, "catalog").name).write_bytes(b"torn")
    call(home)
    assert refresh(home).rows_read["model_calls"] == 1
    assert ask(home, "SELECT step_count FROM tutorials WHERE slug = 'git-first-commit'") == [(6,)]


def test_machines_that_share_only_the_ledger_and_storage_continue_each_other(postgres_url, tmp_path):
    shared = {"ledger_url": postgres_url, "storage_url": f"memory://{tmp_path.name}"}
    first, second = (Home(write_config(tmp_path / name, **shared)) for name in ("first", "second"))
    for prompt in range(1, 6):
        call(first, prompt)
        assert refresh((first, second)[prompt % 2]).rows_read["model_calls"] == 1
    with open_warehouse(first) as warehouse:
        assert warehouse.row_count("model_calls") == 5
    assert len(first.store.names("warehouse")) == 3
    assert len(list((first.path / "warehouse").iterdir())) <= 3


def test_a_failed_refresh_leaves_the_last_warehouse_and_no_litter(home, monkeypatch):
    call(home, 1)
    published = refresh(home).snapshot
    call(home, 2)
    with monkeypatch.context() as patched:
        patched.setattr("pipelines.warehouse.refresh.apply_prices", full_disk)
        with pytest.raises(Exception, match=r"cannot be written in .*: No space left on device\."):
            refresh(home)
    assert current_snapshot(home.ledger, "warehouse") == published
    assert {path.name for path in home.path.iterdir()} == {"ledger", "warehouse", "spend.duckdb"}
    refresh(home)
    assert column(home, PROMPTS) == [1, 2]


def full_disk(*_):
    raise duckdb.IOException("IO Error: Could not write file: No space left on device")


def test_a_snapshot_is_read_once_and_the_next_one_afresh(home):
    reads = []

    def refreshed_at(warehouse, asked):
        reads.append(asked)
        return warehouse.refreshed_at

    refresh(home)
    first, again, _ = (read_once(home, refreshed_at, asked) for asked in "aab")
    refresh(home)
    assert first == again < read_once(home, refreshed_at, "a")
    assert reads == ["a", "b", "a"]
