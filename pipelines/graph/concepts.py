"""What each tutorial teaches: its tags, and the phrases that set its headings apart from others'."""

import html
import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import get_args

from core.catalog.records import Edge
from core.catalog.terms import stems
from core.english import STOP_WORDS
from parsers.records import Level, Tutorial
from pipelines.ingest.records import Content

MAX_PHRASE_WORDS = 3
SHARED_PHRASES = 4
OWN_PHRASES = 2
# A phrase in more tutorials than this says little about any of them. Small catalogs go by the count.
COMMON_SHARE, COMMON_COUNT = 0.05, 3
TITLE_WEIGHT, TEXT_WEIGHT = 2, 1
# So a phrase stands in the title, or twice elsewhere.
MIN_WEIGHT = 2

_TOKEN = re.compile(r"\w{1,40}(?:[./]\w{1,10})?(?:\+\+|#)?|[^\w\s-]| - ")
# What tutorials say whatever they teach.
_FILLER_WORDS = """
    access add additional advanced allow another appendix available base basic beginner best build call
    change check choose complete configure correct create define different display download each easy edit
    enable end enter examine example execute exercise exist explore find finish first follow get give go
    guide hello implement information inside install intro introduction know last launch learn let like look
    main make manage many more most multiple must need new next no not now one only open optional other out
    over overview own part perform prepare prerequisite provide put quick read ready result review run same
    sample save second see select set setup show simple start step summary take through try tutorial two
    understand up update use various verify via view want way week within without work world write yourself
"""
_FILLER = frozenset(stems(word)[0] for word in _FILLER_WORDS.split())

# Stems, so that "branch" and "branches" are one concept.
Phrase = tuple[str, ...]


def concept_edges(content: Content) -> list[Edge]:
    """An edge's target is the concept's name, which no two concepts share."""
    vocabulary = _Vocabulary()
    weights = {slug: vocabulary.weigh(entry.tutorial) for slug, entry in content.entries.items()}
    spread = Counter(phrase for phrases in weights.values() for phrase in phrases)
    tagged = {slug: vocabulary.tags(entry.tutorial) for slug, entry in content.entries.items()}
    taught = {
        (slug, vocabulary.name(phrase))
        for slug, phrases in weights.items()
        for phrase in (*tagged[slug], *_distinctive(phrases, spread, len(weights)))
    }
    return [Edge("teaches", slug, name) for slug, name in sorted(taught)]


def _distinctive(weights: dict[Phrase, int], spread: Counter[Phrase], tutorials: int) -> list[Phrase]:
    """Shared phrases connect tutorials; a tutorial's own show that it has something new to teach."""
    too_common = max(COMMON_COUNT, COMMON_SHARE * tutorials)
    scored = sorted(
        (-math.sqrt(weight) * len(phrase) * math.log(1 + tutorials / spread[phrase]), phrase)
        for phrase, weight in weights.items()
        if weight >= MIN_WEIGHT and spread[phrase] <= too_common
    )
    ranked = [phrase for _, phrase in scored]
    shared = _without_overlap((phrase for phrase in ranked if spread[phrase] > 1), SHARED_PHRASES)
    return shared + _without_overlap((phrase for phrase in ranked if spread[phrase] == 1), OWN_PHRASES)


def _without_overlap(ranked: Iterable[Phrase], limit: int) -> list[Phrase]:
    chosen: list[Phrase] = []
    used: set[str] = set()
    for phrase in ranked:
        if used.isdisjoint(phrase):
            chosen.append(phrase)
            used.update(phrase)
            if len(chosen) == limit:
                break
    return chosen


class _Vocabulary:
    """Turns text into phrases, and remembers how authors write them."""

    def __init__(self) -> None:
        self._stems: dict[str, str] = {}
        self._wordings: dict[Phrase, list[str]] = {}
        self._spellings: defaultdict[str, Counter[str]] = defaultdict(Counter)
        self._names: dict[Phrase, str] = {}

    def weigh(self, tutorial: Tutorial) -> dict[Phrase, int]:
        weights = dict.fromkeys(self._phrases(tutorial.title), TITLE_WEIGHT)
        texts = {tutorial.description: None} | {step.title: None for step in tutorial.steps}
        for text in texts:
            for phrase in self._phrases(text):
                weights[phrase] = weights.get(phrase, 0) + TEXT_WEIGHT
        return weights

    def tags(self, tutorial: Tutorial) -> list[Phrase]:
        phrases = []
        for tag in (*tutorial.tags, tutorial.primary_tag):
            namespace, _, value = (part.strip() for part in tag.lower().rpartition(">"))
            # `tutorial>how-to` and the levels say what kind of tutorial it is, not what it teaches.
            if namespace == "tutorial" or value in get_args(Level):
                continue
            if words := value.replace("-", " ").split():
                phrases.append(tuple(self._stem(word) or word for word in words))
                self._wordings[phrases[-1]] = words
        return phrases

    def name(self, phrase: Phrase) -> str:
        if phrase not in self._names:
            self._names[phrase] = " ".join(map(self._spelling, self._wordings[phrase]))
        return self._names[phrase]

    def _spelling(self, word: str) -> str:
        """Title case, except that words such as `SQL` and `iOS` are spelled as most authors do."""
        bare = word.lower().rstrip(",")
        seen = self._spellings.get(bare)
        usual = (seen.most_common(1)[0][0] if seen else bare) + "," * word.endswith(",")
        return usual.capitalize() if usual.islower() and bare not in STOP_WORDS else usual

    def _phrases(self, text: str) -> Iterator[Phrase]:
        words: list[str] = []
        run: Phrase = ()
        for word in _TOKEN.findall(html.unescape(text)):
            if not (stem := self._stem(word)):
                words, run = [], ()
                continue
            self._spellings[word.lower()][word] += 1
            words.append(word)
            run = (*run[1 - MAX_PHRASE_WORDS :], stem)
            for length in range(1, len(run) + 1):
                phrase = run[-length:]
                if phrase not in self._wordings:
                    self._wordings[phrase] = words[-length:]
                yield phrase

    def _stem(self, word: str) -> str:
        """Empty for what cannot be part of a phrase."""
        if word not in self._stems:
            found = stems(word.lower()) if len(word) > 1 and any(map(str.isalpha, word)) else ()
            self._stems[word] = found[0] if found and found[0] not in _FILLER else ""
        return self._stems[word]
