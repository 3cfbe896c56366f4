import itertools
import os
import random
import subprocess
import time

from sqlalchemy import text

from core.ledger.runs import last_run
from pipelines.instance import open_instance
from tests.faults.learners import FEATURES, answer, busy, write_bread
from tests.support.provider import stall
from tests.support.site import STEPWISE, eventually, running_site, stepwise


def start_ingest(publish):
    """Returns once the run has the lock: before that it only imports and reads."""
    ledger = publish.home.ledger
    before = last_run(ledger)
    command = [STEPWISE, "ingest", "--home", publish.path]
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    eventually(lambda: last_run(ledger) != before)
    return process


def edition(catalog):
    return int(catalog.page("bread").tutorial.steps[-1].body.split()[-1].rstrip("."))


def test_the_catalog_is_whole_wherever_the_pipeline_is_killed(publish, source):
    write_bread(source, 0)
    publish(source)
    write_bread(source, 1)
    process, started = start_ingest(publish), time.monotonic()
    assert process.wait() == 0
    duration, chance, interrupted = time.monotonic() - started, random.Random(8), 0

    for number in range(2, 22):
        write_bread(source, number)
        process = start_ingest(publish)
        time.sleep(chance.uniform(0, duration * 0.9))
        process.kill()
        process.wait()
        catalog = publish.catalog
        assert edition(catalog) in (number - 1, number)
        assert catalog.coverage.embedded_steps == catalog.coverage.steps == 6
        assert publish.found("patch the tube")[0] == ("bicycle", 2)
        interrupted += edition(catalog) != number
        publish()
        assert edition(publish.catalog) == number

    assert interrupted
    assert stepwise("ingest", "--force", "--home", publish.path).returncode == 0
    assert len(list((publish.path / "catalog").iterdir())) <= 3
    with open_instance(publish.home) as instance:
        assert all(run.is_finished for run in instance.get_runs())


def test_vectors_finished_before_a_kill_are_not_paid_for_again(publish, source, provider):
    env = provider.env | {"STEPWISE_PROVIDER_EMBEDDING_BATCH_SIZE": "1"}
    stepwise("settings", "set", "embeddingModel=text-embedding-3-small", "--home", publish.path)
    provider.queue_embeddings(None, None, None)
    provider.embedding_default = stall()
    command = [STEPWISE, "ingest", source, "--home", publish.path]
    with subprocess.Popen(command, env=os.environ | env, stderr=subprocess.PIPE, text=True) as process:
        next(line for line in process.stderr if line.startswith("Embedded 3 of 7"))
        process.kill()
    provider.reset()
    assert stepwise("ingest", "--home", publish.path, env=env).returncode == 0
    assert len(provider.embedding_requests) == 4


def test_every_acknowledged_submission_survives_a_killed_server(publish, source, provider):
    write_bread(source)
    publish(source)
    chance, numbers, acknowledged = random.Random(8), itertools.count(), set()
    with running_site(publish.path, env=provider.env, settings=FEATURES) as site:
        for _ in range(3):
            with busy(lambda: answer(site.client(f"grader-{next(numbers)}"))) as outcomes:
                eventually(lambda outcomes=outcomes: len(outcomes) > 10)
                time.sleep(chance.uniform(0, 0.2))
                site.kill()
            acknowledged |= {given for given, response in filter(None, outcomes) if response.is_success}
            site.start()
        with site.ledger.read() as connection:
            stored = set(
                connection.scalars(text('SELECT "submittedAnswer" FROM "ValidateAnswerSubmissions"'))
            )
    assert len(acknowledged) > 30
    assert acknowledged <= stored
