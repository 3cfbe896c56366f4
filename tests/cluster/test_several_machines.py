"""A pipeline and two servers, each with a home of its own, that share PostgreSQL and S3 and nothing else."""

import json
import shutil
import subprocess
from contextlib import ExitStack
from os import environ
from types import SimpleNamespace

import psycopg
import pytest

from tests.support.content import BICYCLE, BREAD, tutorial, write
from tests.support.provider import ScriptedProvider
from tests.support.seaweed import BUCKET, running_s3
from tests.support.site import STEPWISE, eventually, running_site, stepwise

QUESTION = {"messages": [{"role": "user", "content": "How long do I bake the loaf?"}]}


@pytest.fixture(scope="module")
def cluster(postgres, tmp_path_factory):
    folder = tmp_path_factory.mktemp("cluster")
    source = folder / "source"
    tutorial(source, "bread", BREAD | {"Admire it": "![A loaf](loaf.png)"})
    write(source / "tutorials/bread/loaf.png", "a picture")
    with ExitStack() as stack:
        provider = stack.enter_context(ScriptedProvider())
        env = stack.enter_context(running_s3()) | provider.env
        env |= {
            "STEPWISE_LEDGER_URL": postgres.new_database(),
            "STEPWISE_DAGSTER_URL": postgres.new_database(),
            "STEPWISE_STORAGE_URL": f"s3://{BUCKET}/site",
            "STEPWISE_SECRET_KEY": "shared" * 6,
        }

        def run(*arguments):
            """On a machine with an empty home, as a container of any run launcher is."""
            finished = stepwise(*arguments, "--home", tmp_path_factory.mktemp("machine"), env=env)
            assert finished.returncode == 0, finished.stderr
            return finished.stdout

        run("ingest", source)
        run("settings", "set", "enabled=true", "ragEnabled=true")
        sites = [stack.enter_context(running_site(folder / name, env=env)) for name in ("one", "two")]
        yield SimpleNamespace(run=run, env=env, source=source, sites=sites, provider=provider)


def test_a_publish_reaches_both_servers_and_an_empty_home_embeds_only_what_is_new(cluster):
    assert json.loads(cluster.run("ingest", "--force", "--json"))["embedded"] == 0
    tutorial(cluster.source, "bicycle", BICYCLE)
    assert json.loads(cluster.run("ingest", "--json"))["embedded"] == len(BICYCLE)
    for site in cluster.sites:
        visitor = site.client()
        eventually(lambda visitor=visitor: visitor.get("/api/tutorials/bicycle").is_success)
        eventually(lambda site=site: len(list(site.home.glob("catalog/*"))) == 1)
        image = (
            visitor.get("/tutorials/bread/")
            .text.partition("Admire it<")[2]
            .rpartition("<img ")[2]
            .partition('src="')[2]
            .partition('"')[0]
        )
        assert visitor.get(image).text == "a picture"
        assert not (site.home / "ledger").exists()
    with psycopg.connect(cluster.env["STEPWISE_DAGSTER_URL"]) as connection:
        assert connection.execute("SELECT DISTINCT status FROM runs").fetchall() == [("SUCCESS",)]


def test_only_one_machine_publishes_at_a_time(cluster, tmp_path):
    tutorial(cluster.source, "tea", {"Boil": "Boil the water for green tea."})
    command = [STEPWISE, "ingest", "--force", "--json", "--home"]
    runs = [
        subprocess.Popen([*command, tmp_path / name], env=environ | cluster.env, stdout=subprocess.PIPE)
        for name in "ab"
    ]
    reports = [json.loads(run.communicate()[0]) for run in runs]
    assert sorted(report["embedded"] for report in reports) == [0, 1]
    assert reports[0]["version"] == reports[1]["version"]


def test_settings_limits_and_the_budget_are_shared(cluster):
    one, two = cluster.sites
    assert one.client(admin=True).patch("/admin/ChatSettings", json={"maxRequestsPerUser": 3}).is_success
    learners = [one.client("learner-1"), two.client("learner-1")]
    assert [each.post("/chat/stream", json=QUESTION).status_code for each in learners * 2] == [
        200,
        200,
        200,
        429,
    ]

    spent = 3 * (100 + 20)
    two.client(admin=True).patch("/admin/ChatSettings", json={"dailyTokenBudget": spent + 1})
    assert one.client("learner-2").post("/chat/stream", json=QUESTION).status_code == 200
    assert two.client("learner-2").post("/chat/stream", json=QUESTION).json() == {"error": "budget_exhausted"}

    cluster.run("report")
    total = "SELECT sum(prompt_tokens + completion_tokens) AS n FROM model_calls WHERE feature = 'chat'"
    assert json.loads(cluster.run("sql", total, "--json")) == [{"n": spent + 120}]
    assert two.client(admin=True).get("/admin/spend").json()["refreshedAt"]


def test_a_damaged_local_copy_is_fetched_again(cluster):
    site = cluster.sites[0]
    site.stop()
    for path in site.home.glob("catalog/*"):
        path.write_bytes(b"damaged")
    shutil.rmtree(site.home / "images", ignore_errors=True)
    site.start()
    eventually(lambda: site.client().get("/api/tutorials/bread").is_success)
