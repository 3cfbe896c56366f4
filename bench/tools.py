"""How long each chat tool, each progress endpoint and the learning graph's edges take.

python -m bench.tools [--scale 1|10]
"""

import argparse
import asyncio
import json
import os
import random
import statistics
import time
from contextlib import aclosing
from dataclasses import replace
from itertools import count

from bench.common import QUESTIONS, STEPWISE, corpus_home, print_table, timed
from core.catalog.reader import Catalog
from core.catalog.watcher import CatalogWatcher
from core.home import Home
from core.ledger.columns import now
from core.ledger.progress import COMPLETED, IN_PROGRESS, Record, save_records
from core.ledger.settings import read_settings
from core.models.providers import Providers
from pipelines.graph.co_completion import co_completion_edges
from pipelines.graph.concepts import concept_edges
from pipelines.graph.prerequisites import prerequisite_edges
from pipelines.ingest.previous import load_previous
from pipelines.ingest.report import Findings
from serving.auth.user import User
from serving.chat.tool import ToolContext
from serving.chat.tools import offered_tools
from serving.services import Services
from tests.support.provider import ScriptedProvider, tool_call
from tests.support.site import SAMPLE, running_site

SAMPLES = 200
LEARNERS, FINISHED_BY_EACH = 1_000, 8
# The measured learner has done far more than most.
FINISHED, BEGUN = 100, 20
LEARNER = "learner-1"
GATES = ("enabled", "ragEnabled", "codeCheckEnabled", "branchingEnabled", "kgPathBetweenEnabled")
CODE = {"tutorialSlug": "sql-first-queries", "stepNumber": 5, "submittedCode": "SELECT 1"}
BRANCHES = {"tutorialSlug": "deploy-a-python-service", "missionSlug": "ship-a-python-service"}
VERDICT = {"verdict": "fail", "summary": "Not yet.", "correctAspects": [], "suggestions": ["Try again."]}

chance = random.Random(1)


def write_histories(home, cards):
    def attempt(card, finished):
        moment = now()
        steps = range(1, card.step_count + 1 if finished else 2)
        yield from (Record("step", card.slug, 1, COMPLETED, 100, moment, moment, number) for number in steps)
        state = (COMPLETED, 100, moment) if finished else (IN_PROGRESS, 100 // card.step_count, None)
        yield Record("tutorial", card.slug, 1, *state, moment)

    with home.ledger.write() as connection:
        for number in range(1, LEARNERS + 1):
            finished, begun = (FINISHED, BEGUN) if number == 1 else (FINISHED_BY_EACH, 0)
            chosen = enumerate(chance.sample(cards, finished + begun))
            records = [record for index, card in chosen for record in attempt(card, index < finished)]
            save_records(home.ledger, connection, home.user_hash(f"learner-{number}"), records)


def row(name, seconds):
    ninety_fifth = statistics.quantiles(seconds, n=20, method="inclusive")[-1]
    return name, f"{1000 * statistics.median(seconds):.1f}", f"{1000 * ninety_fifth:.1f}"


def measure(name, action, samples=SAMPLES):
    seconds = []
    for _ in range(samples):
        started = time.perf_counter()
        action()
        seconds.append(time.perf_counter() - started)
    return row(name, seconds)


async def tool_rows(home, catalog, slugs):
    questions = [json.loads(line)["question"] for line in QUESTIONS.read_text().splitlines()]
    calls = {
        "searchTutorials": ("generic", lambda: {"query": chance.choice(questions)}),
        "getRelevantSteps": ("generic", lambda: {"question": chance.choice(questions)}),
        "getUserProgress": ("generic", dict),
        "getBranchRecommendation": ("generic", lambda: BRANCHES),
        "findLearningPath": ("generic", lambda: {"toSlug": chance.choice(slugs)}),
        "getDevtoberfestInfo": ("devtoberfest", dict),
        "checkCode": ("generic", lambda: CODE),
        "runSavedQuery": ("admin", lambda: {"name": "completions"}),
    }
    user, rows = User(LEARNER, home.user_hash(LEARNER), is_admin=True), []
    async with aclosing(Providers(home)) as providers:
        services = Services(home, CatalogWatcher(home), providers)
        for name, (page, arguments) in calls.items():
            context = ToolContext(services, catalog, read_settings(home.ledger), user, "bench", page, None)
            tool, seconds = offered_tools(context)[name], []
            for number in range(SAMPLES):
                if name == "checkCode":  # One learner would reach the limit. The verdict is a stored one.
                    context = replace(context, user=User(f"coder-{number}", f"coder-{number}"))
                started = time.perf_counter()
                value = (await tool.run(context, arguments())).value
                seconds.append(time.perf_counter() - started)
                assert not (isinstance(value, dict) and value.keys() & {"error", "errorReason"}), value
                assert not isinstance(value, str) or value.startswith(("1. ", "No learning path")), value
            rows.append(row(f"`{name}`", seconds))
    return rows


def endpoint_rows(site, slugs):
    client, numbers = site.client(LEARNER), count()

    def get(path, **query):
        client.get(f"/api/{path}", params=query).raise_for_status()

    def post(path, **body):
        client.post(f"/api/{path}", json=body).raise_for_status()

    def next_slug():
        return slugs[next(numbers) % SAMPLES]

    requests = {
        "GET progress": lambda: get("progress"),
        "GET progress/{slug}": lambda: get(f"progress/{chance.choice(slugs)}"),
        "GET branchRecommendation": lambda: get("branchRecommendation", **BRANCHES),
        "GET learningPath": lambda: get("learningPath", toSlug=chance.choice(slugs)),
        "GET learningPreferences": lambda: get("learningPreferences"),
        "POST setLearningPreferences": lambda: post("setLearningPreferences", role="student"),
        "POST completeStep": lambda: post("completeStep", slug=next_slug(), stepNumber=2),
        "POST resetTutorialProgress": lambda: post("resetTutorialProgress", slug=next_slug()),
    }
    return [measure(f"`{name}`", request) for name, request in requests.items()]


def edge_rows(home, catalog):
    content = load_previous(home, catalog.snapshot).content
    return [
        measure("Prerequisite edges", lambda: prerequisite_edges(content, Findings()), 5),
        measure("Concept edges", lambda: concept_edges(content), 5),
        measure(
            f"Co-completion edges, {LEARNERS:,} learners",
            lambda: co_completion_edges(home.ledger, content.entries),
            5,
        ),
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", type=int, default=1, choices=(1, 10))
    home = Home(corpus_home(parser.parse_args().scale))
    corpus = Catalog.current(home)
    # Those without server-graded questions, so that any step can be completed.
    cards = [
        card
        for slug, card in corpus.tutorials.items()
        if card.step_count > 1 and not corpus.specs(slug).answers
    ]
    slugs = [card.slug for card in cards]
    write_histories(home, cards)
    # The corpus has no branch, mission, event or code check; the sample brings them.
    timed(STEPWISE, "ingest", SAMPLE, "--home", home.path)
    timed(STEPWISE, "report", "--home", home.path)
    catalog = Catalog.current(home)
    catalog.warm_up()
    with ScriptedProvider() as provider, running_site(home.path, settings=dict.fromkeys(GATES, True)) as site:
        provider.default = lambda request: tool_call(request["tools"][0]["function"]["name"], VERDICT)
        os.environ.update(provider.env)
        rows = asyncio.run(tool_rows(home, catalog, slugs)) + endpoint_rows(site, slugs)
    print_table(("Call", "Median, ms", "95th percentile, ms"), rows + edge_rows(home, catalog))


if __name__ == "__main__":
    main()
