import shutil
import signal
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import httpx2
import psutil
import pytest
from sqlalchemy import select

from core.ledger.calls import model_calls
from core.ledger.runs import last_run
from tests.server.issuers import bearer
from tests.support.provider import ScriptedProvider, text
from tests.support.site import (
    SAMPLE,
    eventually,
    free_port,
    ingested_home,
    running_site,
    sample_home,
    stepwise,
)

HELLO = {"messages": [{"role": "user", "content": "How do I commit?"}]}
TITLE = "Make Your First Git Commit"


def copy_of_one_tutorial(tmp_path):
    shutil.copytree(SAMPLE / "tutorials" / "git-first-commit", tmp_path / "source/tutorials/git-first-commit")
    return tmp_path / "source"


def retitle(source, title):
    original = (SAMPLE / "tutorials/git-first-commit/git-first-commit.md").read_text()
    (source / "tutorials/git-first-commit/git-first-commit.md").write_text(original.replace(TITLE, title))


def served_title(client):
    return client.get("/api/tutorials/git-first-commit").raise_for_status().json()["title"]


def is_gone(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True


def test_a_port_in_use_is_one_sentence(site, tmp_path):
    for command, option in (("serve", "--port"), ("up", "--dagster-port")):
        finished = stepwise(command, "--port", 0, option, site.port, "--home", tmp_path)
        assert finished.returncode == 1
        assert finished.stderr == f"Error: Port {site.port} is in use; choose another with {option}.\n"


@pytest.mark.parametrize(("workers", "stop"), [(1, signal.SIGINT), (2, signal.SIGTERM)])
def test_shutdown_lets_a_stream_finish_cuts_a_stalled_one_and_records_both(tmp_path, workers, stop):
    release = threading.Event()
    with (
        ScriptedProvider() as provider,
        running_site(
            sample_home(tmp_path),
            env=provider.env,
            workers=workers,
            settings={"enabled": True},
            command=["serve", "--grace", 5],
        ) as site,
        ThreadPoolExecutor() as pool,
    ):
        provider.queue(text("The whole answer.", hold=release), text("Half an", then="stall"))
        chats = [pool.submit(site.client("learner-1").post, "/chat/stream", json=HELLO) for _ in range(2)]
        eventually(lambda: provider.calls == 2)
        site.process.send_signal(stop)
        threading.Timer(2, release.set).start()
        assert sorted('"done"' in chat.result().text for chat in chats) == [False, True]
        assert site.process.wait(60) == 0 and "Traceback" not in site.log()
        with site.ledger.read() as connection:
            outcomes = connection.scalars(
                select(model_calls.c.outcome).where(model_calls.c.feature == "chat")
            )
            assert sorted(outcomes) == ["cancelled", "ok"]


def test_workers_do_not_outlive_a_killed_server(tmp_path):
    with running_site(tmp_path, workers=2) as site:
        workers = psutil.Process(site.process.pid).children()
        site.process.kill()
        assert len(workers) >= 2 and eventually(lambda: all(map(is_gone, workers)))


def test_new_catalogs_are_taken_up_under_load_with_no_failed_request(tmp_path):
    source = copy_of_one_tutorial(tmp_path)
    home, finished = ingested_home(tmp_path / "home", source), threading.Event()

    def keep_asking(client):
        titles = set()
        while not finished.wait(0.02):
            titles.add(served_title(client))
            reply = client.post("/chat/stream", json=HELLO).text
            assert "step-citations" in reply and '"done"' in reply
        return titles | {served_title(client)}

    settings = {"enabled": True, "ragEnabled": True, "maxRequestsPerUser": 10**6}
    with running_site(home, settings=settings) as site, ThreadPoolExecutor() as pool:
        learners = [pool.submit(keep_asking, site.client(f"learner-{number}")) for number in range(3)]
        try:
            for title in ("Second", "Third"):
                retitle(source, title)
                ingested_home(home, source)
                eventually(lambda title=title: served_title(site.client()) == title)
        finally:
            finished.set()
        assert [learner.result() for learner in learners] == [{TITLE, "Second", "Third"}] * 3
        assert "ERROR" not in site.log()


def dagster_runs(port):
    query = {"query": "{ runsOrError { ... on Runs { results { runId status } } } }"}
    with suppress(httpx2.TransportError):
        answer = httpx2.post(
            f"http://127.0.0.1:{port}/graphql", json=query, trust_env=False, timeout=60
        ).json()
        return {run["runId"]: run["status"] for run in answer["data"]["runsOrError"]["results"]}


def test_publishing_under_up_starts_a_dagster_run_that_publishes_an_edit(tmp_path):
    source, dagster_port = copy_of_one_tutorial(tmp_path), free_port()
    home, command = ingested_home(tmp_path / "home", source), ["up", "--dagster-port", dagster_port]
    with running_site(home, env={"CONTENT_API_KEY": "key"}, command=command) as site:
        client = site.client()
        assert site.url in site.log() and f"http://127.0.0.1:{dagster_port}" in site.log()
        # Just after its look at the sources, the other sensor rests for half a minute.
        log = home / "dagster" / "services.log"
        eventually(lambda: log.exists() and "sources_changed skipped" in log.read_text(), 240)
        retitle(source, "Edited")
        assert client.post("/content/publish", headers=bearer("key")).status_code == 202
        eventually(lambda: served_title(client) == "Edited", 240)
        run = last_run(site.ledger)
        assert run.initiator == "publish"
        eventually(lambda: (dagster_runs(dagster_port) or {}).get(run.dagster_run_id) == "SUCCESS", 120)
        assert "already up" in stepwise("up", "--home", home, "--port", 0).stderr

        children = psutil.Process(site.process.pid).children(recursive=True)
        site.process.kill()
        assert len(children) >= 4 and eventually(lambda: all(map(is_gone, children)))


def test_the_demo_has_a_home_of_its_own_with_everything_on(tmp_path):
    with running_site(tmp_path, dev_login=False, command=["demo", "--dagster-port", 0]) as site:
        settings = site.client(admin=True).get("/admin/ChatSettings").json()
        assert all(value for value in settings.values() if isinstance(value, bool))
        assert "step-citations" in site.client("learner-1").post("/chat/stream", json=HELLO).text
        children = psutil.Process(site.process.pid).children(recursive=True)
        assert site.stop() == 0 and eventually(lambda: all(map(is_gone, children)))
        assert [path.name for path in tmp_path.iterdir()] == ["demo"] and "Traceback" not in site.log()


def test_the_demo_stays_away_from_a_shared_ledger(tmp_path, postgres_url):
    finished = stepwise("demo", "--home", tmp_path, env={"STEPWISE_LEDGER_URL": postgres_url})
    assert finished.returncode == 1 and "shared deployment" in finished.stderr
