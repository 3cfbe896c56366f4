"""Ingest and search, whole-process, beside LlamaIndex and CocoIndex. The peers run at scale 1 only."""

import argparse
import json
import random
import re
import shutil
import statistics
from collections.abc import Callable
from pathlib import Path

from bench.common import QUESTIONS, STEPWISE, Timed, corpus, peer, print_table, scratch, sources, timed

REPEATS = 5


def add_sentence(page: Path, number: int) -> None:
    page.write_text(f"{page.read_text()}\nThis sentence was added for measurement {number}.\n")


def insert_step(page: Path, number: int) -> None:
    step = f"### Get ready, part {number}\n\nMake some tea before you start.\n\n"
    page.write_text(page.read_text().replace("\n### ", f"\n{step}### ", 1))


def measure(
    runners: dict[str, Callable[[], Timed]], change: Callable[[int], object], repeats: int
) -> list[str]:
    """Every runner sees every change, in turn, so that drift in the machine's speed hits all alike."""
    runs: dict[str, list[Timed]] = {name: [] for name in runners}
    for number in range(repeats):
        change(number)
        for name, run in runners.items():
            runs[name].append(run())
    return [describe(each) for each in runs.values()]


def describe(runs: list[Timed]) -> str:
    seconds, megabytes = statistics.median(run.seconds for run in runs), max(run.megabytes for run in runs)
    if runs[0].output.startswith("{"):
        work = f"{statistics.median(json.loads(run.output)['embedded'] for run in runs):,.0f} steps"
    else:
        work = f"{statistics.median(int(run.output.split()[0]) for run in runs):,.0f} chunks"
    return f"{seconds:.{2 if seconds < 10 else 0}f} s, {megabytes:,.0f} MB, {work}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", type=int, default=1)
    parser.add_argument("--home", type=Path, help="Keep the ingested home here.")
    arguments, work = parser.parse_args(), scratch()
    content, home = work / "corpus", arguments.home or work / "home"
    shutil.copytree(corpus(arguments.scale), content, copy_function=shutil.copyfile)
    pages = [
        path
        for path in sorted(content.rglob("*.md"))
        if re.search(r"parser: v2.*\n### ", path.read_text(), re.S)
    ]
    chosen = random.Random(0).sample(pages, 2 * REPEATS)

    runners = {"Stepwise": lambda: timed(STEPWISE, "ingest", "--json", "--home", home, *sources(content))}
    if arguments.scale == 1:
        runners["CocoIndex"] = lambda: peer("cocoindex", content, work / "cocoindex")
        runners["LlamaIndex"] = lambda: peer("llamaindex", "ingest", content, work / "llamaindex")
    rows = [
        ["First ingest", *measure(runners, lambda number: None, 1)],
        ["Nothing changed", *measure(runners, lambda number: None, REPEATS)],
        ["One sentence added", *measure(runners, lambda number: add_sentence(chosen.pop(), number), REPEATS)],
        [
            "Step inserted at the top",
            *measure(runners, lambda number: insert_step(chosen.pop(), number), REPEATS),
        ],
    ]
    scores = json.loads(timed(STEPWISE, "eval", "retrieval", QUESTIONS, "--json", "--home", home).output)
    rows.append(["Question to hits, warm, median", f"{scores['medianMs']} ms"])
    if arguments.scale == 1:
        rows[-1] += [
            "",
            peer("llamaindex", "query", QUESTIONS, work / "llamaindex").output.split("query ")[1].strip(),
        ]
    print_table(["", *runners], rows)
    print(json.dumps(scores))


if __name__ == "__main__":
    main()
