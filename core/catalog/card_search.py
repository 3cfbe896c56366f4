"""Finding tutorials, groups and missions by keywords."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from core.catalog.keywords import KeywordIndex
from core.catalog.records import Card
from core.catalog.step_keywords import StepKeywords
from core.catalog.terms import terms
from core.catalog.typos import mend
from parsers.records import Collection

TITLE_WEIGHT = 0.6
BEST_STEP_WEIGHT = 0.5
# Results that score far below the best one only share a common word with the query.
LEAST_SHARE_OF_BEST = 0.2


class CardSearch:
    def __init__(
        self,
        tutorials: Mapping[str, Card],
        collections: Iterable[Collection],
        keywords: Mapping[str, str],
        steps: StepKeywords,
    ) -> None:
        collected = [
            Card(each.kind, each.slug, each.title, each.description, each.tags) for each in collections
        ]
        self._cards = cards = [*tutorials.values(), *collected]
        self._steps = steps
        self._first_steps = np.cumsum([0, *(card.step_count + 1 for card in tutorials.values())])[:-1]
        self._tags = [_spellings((*card.tags, card.primary_tag)) for card in cards]
        self._titles = KeywordIndex.build([terms(card.title) for card in cards])
        summaries = (
            " ".join(
                [
                    card.title,
                    card.slug,
                    card.description,
                    keywords.get(card.slug, ""),
                    *map(_value, card.tags),
                ]
            )
            for card in cards
        )
        self._summaries = KeywordIndex.build([terms(summary) for summary in summaries])

    def search(self, text: str, tags: Sequence[str], kind: str | None) -> list[Card]:
        """With no text, every card that passes the filters."""
        wanted = {tag.strip().lower() for tag in tags} - {""}
        allowed = np.array(
            [
                kind in (None, card.kind) and wanted <= has
                for card, has in zip(self._cards, self._tags, strict=True)
            ],
            bool,
        )
        if not text.strip() or not allowed.any():
            return [self._cards[place] for place in np.flatnonzero(allowed)]
        query = terms(f"{text} {mend(text, self._steps)}")
        scores = self._summaries.scores(query) + TITLE_WEIGHT * self._titles.scores(query)
        best_steps = np.maximum.reduceat(self._steps.words.scores(query), self._first_steps)
        scores[: len(best_steps)] += BEST_STEP_WEIGHT * best_steps
        scores *= allowed
        ranked = np.argsort(-scores, kind="stable")
        return [self._cards[place] for place in ranked[scores[ranked] > LEAST_SHARE_OF_BEST * scores.max()]]


def _value(tag: str) -> str:
    return tag.rpartition(">")[2]


def _spellings(tags: Iterable[str]) -> set[str]:
    """`topic>cloud` is also found as `cloud`."""
    return {spelling.strip().lower() for tag in tags for spelling in (tag, _value(tag))}
