"""How fast verdicts come without a model, and how many calls equal answers cause.

python -m bench.grading [--scale 1|10]
"""

import argparse
import itertools
import statistics
import time
from concurrent.futures import ThreadPoolExecutor

from bench.common import corpus_home, print_table
from core.catalog.reader import Catalog
from core.home import Home
from tests.support.provider import ScriptedProvider, tool_call
from tests.support.site import running_site

CONTENT_KEY = "bench-content-key"
SAMPLES = 300
LEARNERS, DISTINCT_ANSWERS = 200, 20
QUESTIONS = {
    "literal": ("regex-substring", "Server is listening"),
    "pattern": ("regex", r"\b\d+ passed\b.* in \d+\.\d+s"),
    "text": ("text", "A commit records the staging area, not the working tree."),
    "backtracking": ("regex", "(a|aa)+$"),
}
BACKTRACKING_ANSWER = "a" * 4999 + "!"


class Classroom:
    """Hands out a new learner for each request, so that no limit is reached."""

    def __init__(self, site, slug):
        self.site, self.slug, self.numbers = site, slug, itertools.count(1)
        specs = [
            {
                "stepNumber": 1,
                "questionId": name,
                "questionText": "?",
                "ruleType": rule,
                "correctAnswer": reference,
            }
            | ({"grading": "rule"} if name == "backtracking" else {})
            for name, (rule, reference) in QUESTIONS.items()
        ]
        site.client().post(
            "/content/validate-answer-specs",
            json={"slug": slug, "specs": specs},
            headers={"Authorization": f"Bearer {CONTENT_KEY}"},
        ).raise_for_status()

    def learner(self):
        return self.site.client(f"learner-{next(self.numbers)}")

    def answer(self, learner, question, text):
        """Milliseconds to the verdict."""
        body = {"tutorialSlug": self.slug, "stepNumber": 1, "questionId": question, "submittedAnswer": text}
        started = time.perf_counter()
        response = learner.post("/api/validate-answer", json=body)
        elapsed = 1000 * (time.perf_counter() - started)
        assert response.raise_for_status().json()["verdict"] != "error", response.text
        return elapsed

    def one_by_one(self, question, text, samples=SAMPLES):
        times = []
        for _ in range(samples // 5):
            learner = self.learner()
            times += [self.answer(learner, question, text) for _ in range(5)]
            learner.close()
        return times

    def all_at_once(self, question, texts):
        learners = [self.learner() for _ in texts]
        with ThreadPoolExecutor(len(texts)) as pool:
            return list(pool.map(self.answer, learners, [question] * len(texts), texts))


def measurements(room, provider):
    def measured(name, run):
        calls = provider.calls
        times = run()
        return (
            name,
            len(times),
            f"{statistics.median(times):.1f}",
            f"{max(times):.0f}",
            provider.calls - calls,
        )

    def beside_backtracking():
        with ThreadPoolExecutor(4) as pool:
            load = [pool.submit(room.one_by_one, "backtracking", BACKTRACKING_ANSWER, 15) for _ in range(4)]
            times = room.one_by_one("pattern", "1 passed in 0.01s")
        for each in load:
            each.result()
        return times

    guesses = [f"Guess {number % DISTINCT_ANSWERS}" for number in range(LEARNERS)]
    yield measured(
        f"{LEARNERS} learners at once, {DISTINCT_ANSWERS} distinct answers",
        lambda: room.all_at_once("text", guesses),
    )
    yield measured("By a literal rule", lambda: room.one_by_one("literal", "Server is listening on 4004"))
    yield measured("By a pattern", lambda: room.one_by_one("pattern", "1 passed in 0.01s"))
    yield measured("From the store", lambda: room.one_by_one("text", guesses[0]))
    yield measured(
        "A backtracking pattern, 5,000 bytes",
        lambda: room.one_by_one("backtracking", BACKTRACKING_ANSWER, 10),
    )
    yield measured(
        "Forty of those at once", lambda: room.all_at_once("backtracking", [BACKTRACKING_ANSWER] * 40)
    )
    yield measured("By a pattern, while four learners backtrack", beside_backtracking)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--scale", type=int, choices=(1, 10), default=1)
    home = corpus_home(parser.parse_args().scale)
    slug = next(iter(Catalog.current(Home(home)).tutorials))
    with ScriptedProvider(record=False) as provider:
        provider.default = tool_call("submitVerdict", {"verdict": "partial", "summary": "Close."}, wait=0.5)
        env = provider.env | {"CONTENT_API_KEY": CONTENT_KEY}
        with running_site(home, env=env, workers=2, settings={"validateAnswerEnabled": True}) as site:
            header = ["Verdicts, on two workers", "Requests", "Median, ms", "Slowest, ms", "Model calls"]
            print_table(header, measurements(Classroom(site, slug), provider))


if __name__ == "__main__":
    main()
