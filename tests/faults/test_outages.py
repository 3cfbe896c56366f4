"""Each fault gives a clear error, and the server recovers from it without a restart."""

import os
import subprocess
from contextlib import suppress

import psutil
import pytest

from pipelines.ingest.cleanup import clean_up
from tests.faults.learners import FEATURES, answer, busy, chat, works, write_bread
from tests.support.content import Publisher
from tests.support.needs import require
from tests.support.site import eventually, running_site, stepwise


def size_of(folder):
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())


def last_line(finished):
    assert finished.returncode == 1
    assert "Traceback" not in finished.stderr
    return finished.stderr.splitlines()[-1]


def test_publishing_and_cleaning_up_under_load_fails_no_request_and_leaks_nothing(publish, source, provider):
    def cycle(editions):
        for edition in editions:
            write_bread(source, edition)
            version = publish().version
            eventually(lambda version=version: version in site.log())
            clean_up(publish.home)
        eventually(lambda: publish.catalog.version in site.log())
        files = [file.path for file in psutil.Process(site.process.pid).open_files()]
        return size_of(publish.path / "catalog"), sum(".duckdb" in path for path in files)

    write_bread(source)
    publish(source)
    with running_site(publish.path, env=provider.env, settings=FEATURES) as site:
        assert eventually(lambda: works(site))
        with busy(lambda: works(site)) as outcomes:
            early_size, _ = cycle(range(1, 4))
            late_size, open_catalogs = cycle(range(4, 14))
    assert len(outcomes) > 20
    assert all(outcomes)
    assert late_size < 1.5 * early_size
    assert open_catalogs <= 3


@pytest.fixture
def small_disk(tmp_path):
    disk = tmp_path / "disk"
    disk.mkdir()
    command = ["mount", "-t", "tmpfs", "-o", "size=64m", "tmpfs", disk]
    require(os.geteuid() == 0 and subprocess.run(command).returncode == 0, "mounting a small disk needs root")
    yield disk
    subprocess.run(["umount", "--lazy", disk], check=True)


def fill(disk, leaving=0):
    with (disk / "ballast").open("wb", buffering=0) as ballast:
        with suppress(OSError):
            while True:
                ballast.write(bytes(4096))
        ballast.truncate(ballast.tell() - leaving)


def test_a_full_disk(small_disk, source, provider):
    publish = Publisher(small_disk / "home")
    write_bread(source)
    assert stepwise("ingest", source, "--home", publish.path).returncode == 0
    version = publish.catalog.version
    with running_site(publish.path, env=provider.env, settings=FEATURES) as site:
        assert eventually(lambda: works(site))
        write_bread(source, 1)
        for leaving in (3_000_000, 300_000, 0):
            fill(small_disk, leaving)
            said = last_line(stepwise("ingest", "--home", publish.path))
            assert "No space left" in said or "disk" in said
            assert publish.catalog.version == version

        fill(small_disk)
        learner = site.client("learner-1")
        refusal = next(reply for reply in (chat(learner) for _ in range(100)) if reply.status_code != 200)
        assert refusal.status_code == 503
        assert learner.get("/tutorials/bread/").is_success
        assert "disk is full" in site.log()

        (small_disk / "ballast").unlink()
        assert stepwise("ingest", "--home", publish.path).returncode == 0
        assert works(site)


def test_a_damaged_snapshot(publish, source, provider):
    write_bread(source)
    file = publish.path / "catalog" / f"{publish(source).version}.duckdb"
    with file.open("r+b") as damaged:
        damaged.seek(file.stat().st_size // 2)
        damaged.write(b"damage")
    assert "damaged" in last_line(stepwise("search", "dough", "--home", publish.path))
    with running_site(publish.path, env=provider.env, settings=FEATURES) as site:
        eventually(lambda: "damaged" in site.log())
        assert site.client().get("/healthz").status_code == 503
        assert chat(site.client("learner-1")).json() == {"error": "service_starting"}
        assert stepwise("ingest", "--home", publish.path).returncode == 0
        assert eventually(lambda: works(site))


def test_a_database_that_goes_away_and_returns(
    publish, source, provider, postgres, postgres_url, monkeypatch
):
    monkeypatch.setenv("STEPWISE_LEDGER_URL", postgres_url)
    monkeypatch.setenv("STEPWISE_SECRET_KEY", "shared" * 6)
    write_bread(source)
    publish(source)
    with running_site(publish.path, env=provider.env, settings=FEATURES) as site:
        assert eventually(lambda: works(site))
        learner = site.client("learner-1")
        postgres.stop()
        try:
            assert chat(learner).json() == {"error": "disabled"}
            assert answer(learner)[1].json() == {"error": "internal"}
            assert "The ledger is unavailable" in site.log()
            assert site.client().get("/tutorials/bread/").is_success
            assert "The ledger is unavailable" in last_line(stepwise("ingest", "--home", publish.path))
        finally:
            postgres.start()
        assert works(site)
        write_bread(source, 1)
        version = publish().version
        eventually(lambda: version in site.log())


def test_a_provider_outage(publish, source, provider):
    write_bread(source)
    publish(source)
    with running_site(publish.path, env=provider.env, settings=FEATURES) as site:
        assert eventually(lambda: works(site))
        learner = site.client("learner-1")
        provider.stop()
        assert chat(learner).text.endswith('data: {"type":"error","retryable":true}\n\n')
        assert answer(learner)[1].json() == {"verdict": "error", "errorReason": "upstream"}
        provider.start()
        assert works(site)
