"""Which tutorials the same learners finish."""

from collections import defaultdict
from collections.abc import Iterable

import numpy as np

from core.catalog.records import Edge
from core.ledger.database import Ledger
from core.ledger.progress import finished_tutorials

PARTNERS = 10


def co_completion_edges(ledger: Ledger, slugs: Iterable[str]) -> list[Edge]:
    """Each tutorial's strongest partners. The weight counts the learners who ever finished both."""
    names = sorted(slugs)
    numbers = {slug: number for number, slug in enumerate(names)}
    by_learner = defaultdict(set)
    for user_hash, slug in finished_tutorials(ledger):
        if slug in numbers:
            by_learner[user_hash].add(numbers[slug])
    histories = defaultdict(list)
    for finished in by_learner.values():
        history = np.fromiter(finished, np.intp)
        for number in finished:
            histories[number].append(history)

    edges = []
    for number in sorted(histories):
        learners = np.bincount(np.concatenate(histories[number]))
        learners[number] = 0
        partners = np.flatnonzero(learners)
        strongest = partners[np.argsort(-learners[partners], kind="stable")[:PARTNERS]]
        edges += [
            Edge("co_completed", names[number], names[partner], float(learners[partner]))
            for partner in sorted(strongest)
        ]
    return edges
