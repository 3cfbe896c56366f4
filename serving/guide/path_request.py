"""One request for a learning path: its defaults, time limit, telemetry and wording."""

import json
import logging
import time
from dataclasses import dataclass, field
from typing import Any

import anyio

from core.catalog.reader import Catalog
from core.home import Home
from core.source import fill_url_pattern
from parsers.conditions import Learner
from serving.guide.graph import graph_of
from serving.guide.history import learner_of, read_history
from serving.guide.paths import REASONS, PathSearch, Stop
from serving.markdown import escaped

log = logging.getLogger(__name__)

TIME_LIMIT_SECONDS = 5.0
WORDS_PER_MINUTE = 200

_EXPLANATIONS = {
    "unknown_to_slug": "toSlug does not name a tutorial in the catalog; find its slug with searchTutorials.",
    "unknown_from_slug": "fromSlug does not name a tutorial in the catalog; correct it or leave it out.",
    "timeout": "Finding a learning path took too long; please try again.",
    "internal": "A learning path cannot be found just now; please try again later.",
    None: "No learning path leads to this tutorial; it has no prerequisites, so it can be started directly.",
}


@dataclass
class PathRequest:
    """`find` fills in `steps`, or else `error`."""

    home: Home
    catalog: Catalog
    user_hash: str | None
    to_slug: str
    from_slug: str | None = None
    # Pages ask for a path on every view, which would drown what learners ask the assistant.
    reported: bool = True
    steps: list[dict[str, Any]] = field(default_factory=list)
    error: str | None = None
    _inferred: bool = False

    async def find(self, seconds: float = TIME_LIMIT_SECONDS) -> None:
        started = time.monotonic()
        stops: list[Stop] = []
        try:
            # The search stops itself at the deadline; this frees the caller if the ledger hangs.
            with anyio.fail_after(seconds):
                stops, self.steps = await anyio.to_thread.run_sync(
                    self._search, started + seconds, abandon_on_cancel=True
                )
        except TimeoutError:
            self.error = "timeout"
        except Exception:
            log.exception("Finding a learning path failed.")
            self.error = "internal"
        self._report(
            "path_returned",
            resultCount=len(stops),
            pathTypeBreakdown={kind: sum(stop.type == kind for stop in stops) for kind in REASONS},
            latencyMs=round(1000 * (time.monotonic() - started)),
            exactTargetReached=any(stop.slug == self.to_slug for stop in stops),
            **({"error": self.error} if self.error else {}),
        )

    def to_markdown(self) -> str:
        entries = [
            f"{number}. **{escaped(step['title'])}** — [{step['slug']}]({step['url']})\n"
            f"{' ' * len(f'{number}. ')}~{step['minutes']} min · {escaped(step['reason'])}"
            for number, step in enumerate(self.steps, 1)
        ]
        return "\n".join(entries) or _EXPLANATIONS[self.error]

    def _search(self, deadline: float) -> tuple[list[Stop], list[dict[str, Any]]]:
        try:
            learner, finished_groups = self._meet_learner()
        finally:
            self._report("path_requested", hasUserId=bool(self.user_hash), unanchored=not self.from_slug)
        start = self.from_slug or self.to_slug
        if self.to_slug not in self.catalog.tutorials:
            self.error = "unknown_to_slug"
        elif start not in self.catalog.tutorials:
            self.error = "unknown_from_slug"
        else:
            graph = graph_of(self.catalog)
            stops = PathSearch(graph, learner, finished_groups, start, self.to_slug, deadline).stops()
            return stops, [self._step(stop) for stop in stops]
        return [], []

    def _meet_learner(self) -> tuple[Learner, frozenset[str]]:
        """Also lets the start default to the latest completed tutorial."""
        if self.user_hash is None:
            return Learner(), frozenset()
        history = read_history(self.home.ledger, self.catalog, self.user_hash)
        if not self.from_slug and (finished := history.finished("tutorial")):
            self.from_slug, self._inferred = finished[0], True
        return learner_of(self.home.ledger, history, self.user_hash), history.ever_finished("group")

    def _step(self, stop: Stop) -> dict[str, Any]:
        card = self.catalog.tutorials[stop.slug]
        pattern = self.home.config.tutorial_url
        page = self.catalog.page(stop.slug) if "{path}" in pattern else None
        return {
            "slug": card.slug,
            "title": card.title,
            "minutes": card.minutes or self._reading_minutes(stop.slug),
            "reason": stop.reason,
            "url": card.url
            or fill_url_pattern(pattern, slug=card.slug, path=page.source_path if page else ""),
        }

    def _reading_minutes(self, slug: str) -> int:
        """For a tutorial whose author gave no time."""
        page = self.catalog.page(slug)
        texts = [page.tutorial.intro, *(step.body for step in page.tutorial.steps)] if page else []
        return max(1, round(sum(len(text.split()) for text in texts) / WORDS_PER_MINUTE))

    def _report(self, event: str, **fields: object) -> None:
        """What names no tutorial could be anything that a learner typed, so it is not logged."""
        if not self.reported:
            return
        slugs = {"fromSlug": self.from_slug, "toSlug": self.to_slug}
        known = {name: slug if slug in self.catalog.tutorials else None for name, slug in slugs.items()}
        log.info("kg.joule.%s %s", event, json.dumps(known | {"fromSlugInferred": self._inferred} | fields))
