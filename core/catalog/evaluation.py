"""Scoring search on labelled questions."""

import statistics
import time
from collections.abc import Sequence
from typing import Any

from msgspec import Struct

from core.catalog.reader import Catalog
from core.models.meter import Purpose


class Place(Struct, frozen=True):
    slug: str
    step: int


class Case(Struct, frozen=True):
    """Any one of `relevant` is a right answer. With none, the question is off topic."""

    question: str
    relevant: frozenset[Place]


def score_retrieval(catalog: Catalog, cases: Sequence[Case], min_score: float | None) -> dict[str, Any]:
    ranks: list[int | None] = []
    silences, seconds = [], []
    catalog.warm_up()
    for case in cases:
        started = time.perf_counter()
        hits = catalog.search_steps(case.question, limit=5, min_score=min_score, purpose=Purpose("embedding"))
        seconds.append(time.perf_counter() - started)
        right = {(place.slug.lower(), place.step) for place in case.relevant}
        if right:
            ranks.append(
                next((n for n, hit in enumerate(hits, 1) if (hit.slug, hit.step_number) in right), None)
            )
        else:
            silences.append(not hits)
    return {
        "questions": len(ranks),
        "firstHitRight": _mean([rank == 1 for rank in ranks]),
        "inTopFive": _mean([rank is not None for rank in ranks]),
        "meanReciprocalRank": _mean([1 / rank if rank else 0 for rank in ranks]),
        "offTopicQuestions": len(silences),
        "offTopicWithoutHits": _mean(silences),
        "medianMs": round(1000 * statistics.median(seconds), 1),
    }


def _mean(values: Sequence[float]) -> float | None:
    return round(statistics.fmean(values), 3) if values else None
