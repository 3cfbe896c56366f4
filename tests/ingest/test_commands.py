"""The content commands, run as their users run them."""

import csv
import html
import json
import shutil
import subprocess
import sys

from core.ledger.runs import last_run
from pipelines.instance import open_instance
from tests.support.content import BICYCLE, tutorial, write
from tests.support.needs import shared
from tests.support.site import STEPWISE, stepwise


def test_ingest_search_and_evaluate(publish, source, tmp_path):
    home = ("--home", publish.path)
    first = json.loads(stepwise("ingest", source, "--json", *home).stdout)
    counts = {"tutorials": 2, "steps": 5, "embedded": 5, "reused": 0, "removed": 0, "problems": []}
    assert first == {"version": publish.catalog.version} | counts
    assert json.loads(stepwise("ingest", "--json", *home).stdout) == first | {"embedded": 0, "reused": 5}
    with open_instance(publish.home) as instance:
        assert [(run.job_name, run.is_success) for run in instance.get_runs()] == [("ingest", True)]

    lines = stepwise(
        "search", "-", "--json", *home, input="how hot should the oven be to bake\n\nwho won the cup\n"
    )
    baking, blank, off_topic = map(json.loads, lines.stdout.splitlines())
    assert list(baking[0]) == ["slug", "tutorialSlug", "tutorialTitle", "stepNumber", "excerpt", "score"]
    assert (baking[0]["slug"], baking[0]["stepNumber"], blank, off_topic) == ("bread", 3, [], [])
    assert stepwise("search", "fix", "a", "puncture", *home).stdout.startswith("[bicycle #2]")

    cases = [
        {"question": "fix a puncture", "relevant": [{"slug": "Bicycle", "step": 2}]},
        {"question": "fix a puncture", "relevant": [{"slug": "bread", "step": 1}]},
        {"question": "who won the cup", "relevant": []},
    ]
    file = write(tmp_path / "cases.jsonl", "\ufeff" + "\r\n\r\n".join(map(json.dumps, cases)))
    scores = json.loads(stepwise("eval", "retrieval", file, "--json", *home).stdout)
    assert (scores["firstHitRight"], scores["inTopFive"], scores["offTopicWithoutHits"]) == (0.5, 0.5, 1)


def test_an_ingest_with_nothing_to_do_loads_nothing_heavy(publish, source):
    publish(source)
    command = [sys.executable, "-X", "importtime", STEPWISE, "ingest", source, "--home", publish.path]
    finished = subprocess.run(command, capture_output=True, text=True)
    assert finished.stdout.startswith("Nothing has changed")
    imported = {line.rpartition("|")[2].strip() for line in finished.stderr.splitlines()}
    assert "typer" in imported
    assert not imported & {"dagster", "duckdb", "numpy", "sqlalchemy", "fastapi"}


def test_a_lost_source_fails_the_run_after_the_others_publish(publish, source, tmp_path):
    tutorial(tmp_path / "other", "tea", BICYCLE)
    publish(source, tmp_path / "other")
    shutil.rmtree(tmp_path / "other")
    tutorial(source, "coffee", BICYCLE)
    finished = stepwise("ingest", "--home", publish.path)
    assert finished.returncode == 1
    assert "with 4 tutorials" in finished.stdout
    assert finished.stderr.splitlines()[-1].startswith("Error: The source other cannot be read")
    assert last_run(publish.home.ledger).status == "failed"
    with open_instance(publish.home) as instance:
        assert instance.get_runs()[0].is_failure


def test_two_ingests_at_once_take_turns(publish, source):
    command = [STEPWISE, "ingest", source, "--force", "--json", "--home", publish.path]
    runs = [subprocess.Popen(command, stdout=subprocess.PIPE) for _ in range(2)]
    assert sorted(json.loads(run.communicate()[0])["embedded"] for run in runs) == [0, 5]


def test_sources_are_added_listed_and_removed(publish, source):
    home = ("--home", publish.path)
    assert stepwise("sources", "add", source, "--exclude", "tutorials/bread", *home).returncode == 0
    assert json.loads(stepwise("sources", "list", "--json", *home).stdout)[0]["exclude"] == [
        "tutorials/bread"
    ]
    assert publish().tutorials == 1
    assert stepwise("sources", "remove", "Source", *home).returncode == 0
    assert "no source named source" in stepwise("sources", "remove", "source", *home).stderr


def test_errors_are_one_sentence(publish, tmp_path):
    for arguments, said in [
        (["search", "anything"], "Nothing is published"),
        (["ingest"], "There are no sources yet"),
        (["ingest", tmp_path / "nowhere"], "is not a folder"),
        (["eval", "retrieval", tmp_path / "nothing.jsonl"], "No such file"),
    ]:
        finished = stepwise(*arguments, "--home", publish.path)
        assert finished.returncode == 1
        (line,) = finished.stderr.splitlines()
        assert said in line


def test_check_lists_problems_with_path_and_line_and_writes_nothing(publish, source):
    quiz = write(
        source / "tutorials/bread/rules.vr", "\n[VALIDATE_1]\n###Rule\nguess\n###Match\nx\n[VALIDATE_1]\n"
    )
    group = write(source / "groups/chores.yaml", "title: Chores\ntutorials:\n  - bicycle\n  - laundry\n")
    finished = stepwise("check", source, "--home", publish.path)
    assert finished.returncode == 1
    assert finished.stdout.startswith(f"{quiz}:3: error: ")
    assert f"{group}:4: warning: " in finished.stdout
    assert not publish.path.exists()


def test_check_finds_every_step_of_the_corpus(tmp_path):
    corpus = shared("corpus")
    with (corpus / "expected-steps.tsv").open() as file:
        rows = list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))
    finished = stepwise(
        "check", *(path for path in corpus.iterdir() if path.is_dir()), "--json", "--home", tmp_path
    )
    assert finished.returncode == 0
    found = {
        each["slug"]: (html.unescape(each["title"]), len(each["steps"]))
        for each in json.loads(finished.stdout)["tutorials"]
    }
    assert found == {row["slug"].lower(): (html.unescape(row["title"]), int(row["steps"])) for row in rows}
