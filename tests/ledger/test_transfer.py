import shutil
from datetime import timedelta

from sqlalchemy import select

from core.home import Home
from core.ledger.database import Ledger
from core.ledger.limits import Limit, take
from core.ledger.runs import finish_run, start_run
from core.ledger.schema import whole_schema
from core.ledger.settings import update_settings
from tests.support.site import running_site, sample_home, stepwise

ANSWER = {"tutorialSlug": "no-such", "stepNumber": 1, "questionId": "validate-1", "submittedAnswer": "a\0'語"}


def everything(ledger):
    with ledger.read() as connection:
        tables = whole_schema().sorted_tables
        return {table.name: sorted(connection.execute(select(table)).all(), key=repr) for table in tables}


def used_home(path):
    with running_site(sample_home(path), settings={"validateAnswerEnabled": True}) as site:
        learner = site.client("learner-1")
        assert learner.post(
            "/api/completeStep", json={"slug": "git-first-commit", "stepNumber": 1}
        ).is_success
        assert learner.post("/api/validate-answer", json=ANSWER).is_success
    return Home(path)


def test_a_backup_restores_every_row(tmp_path):
    home, backup = used_home(tmp_path / "home"), tmp_path / "backup.sqlite"
    update_settings(home.ledger, {"bannerText": "Still in the write-ahead log"})
    assert stepwise("ledger", "backup", backup, "--home", home.path).returncode == 0
    assert backup.stat().st_mode & 0o077 == 0

    assert "no ledger" in stepwise("ledger", "backup", backup, "--home", tmp_path / "mistyped").stderr
    restored = Home(tmp_path / "restored")
    shutil.copy(backup, restored.folder("ledger") / "ledger.sqlite")
    assert everything(restored.ledger) == everything(home.ledger)
    assert stepwise("ingest", "--home", restored.path).returncode == 0
    with running_site(restored.path) as site:
        assert site.client("learner-1").get("/api/progress/git-first-commit").json()["completedSteps"] == [1]


def test_a_moved_ledger_has_every_row_and_goes_on(tmp_path, postgres_url):
    home = used_home(tmp_path / "home")
    assert stepwise("ledger", "move", postgres_url, "--home", home.path).returncode == 0
    moved = Ledger.open(postgres_url)
    assert everything(moved) == everything(home.ledger)
    assert everything(moved)["ValidateAnswerSubmissions"]
    assert "already holds" in stepwise("ledger", "move", postgres_url, "--home", home.path).stderr

    finish_run(moved, start_run(moved, "after the move"), None)
    take(moved, [Limit("after the move", 1, timedelta(hours=1))])
    with running_site(
        home.path, env={"STEPWISE_LEDGER_URL": postgres_url, "STEPWISE_SECRET_KEY": "k" * 32}
    ) as site:
        assert site.client("learner-1").get("/api/progress/git-first-commit").json()["completedSteps"] == [1]
