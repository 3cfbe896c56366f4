import subprocess

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import text

from core.errors import StepwiseError
from core.ledger.keys import user_hash_key
from core.ledger.migrate import migrate
from core.ledger.schema import whole_schema
from tests.support.site import STEPWISE


def test_the_migrations_build_the_tables_that_the_code_declares(ledger):
    with ledger.read() as connection:
        differences = compare_metadata(MigrationContext.configure(connection), whole_schema())
    assert [
        each
        for each in differences
        if "comment" not in str(each[0][0] if isinstance(each, list) else each[0])
    ] == []


def test_opening_again_changes_nothing(ledger):
    key = user_hash_key(ledger)
    migrate(ledger)
    assert user_hash_key(ledger) == key


def test_a_ledger_from_a_newer_release_is_refused(ledger):
    with ledger.write() as connection:
        connection.execute(text("UPDATE alembic_version SET version_num = '9999'"))
    with pytest.raises(StepwiseError, match="newer Stepwise"):
        migrate(ledger)


def test_processes_can_create_one_ledger_at_once(tmp_path):
    command = [STEPWISE, "settings", "set", "enabled=true", "--home", tmp_path]
    processes = [subprocess.Popen(command, stdout=subprocess.DEVNULL) for _ in range(4)]
    assert [process.wait() for process in processes] == [0] * 4
