"""One ingest, as stages that are each computed once, when first asked for.

An asset forces its own stage. Run alone, it also forces those before it, which are cheap because they
start from the published snapshot. So no run depends on files that another left on some machine.
"""

import hashlib
from functools import cached_property

import msgspec

from core.catalog.records import Edge, Page, Specs
from core.errors import StepwiseError
from core.home import Home
from pipelines.graph.co_completion import co_completion_edges
from pipelines.graph.concepts import concept_edges
from pipelines.graph.prerequisites import prerequisite_edges
from pipelines.ingest.chunks import ChunkedStep, chunk_tutorial
from pipelines.ingest.freshness import code_digest, fingerprint, read_state
from pipelines.ingest.gather import gather
from pipelines.ingest.images import Images, store_images
from pipelines.ingest.leak_check import secret_fields
from pipelines.ingest.previous import Previous, load_previous
from pipelines.ingest.records import Content, Entry
from pipelines.ingest.report import Findings
from pipelines.ingest.secrets import answer_specs, code_specs, public_steps
from pipelines.ingest.vectors import NewVectors, Progress, embed_missing
from pipelines.sources.fetch import UNREACHABLE, Fetched, SourceUnreachable, fetch


def digest_of(*values: object) -> str:
    return hashlib.sha256(msgspec.msgpack.encode(values)).hexdigest()[:32]


class Build:
    """Make one only while holding the ledger's ingest lock."""

    def __init__(
        self, home: Home, progress: Progress = lambda done, total: None, *, show_qa: bool = False
    ) -> None:
        self.home = home
        self.progress = progress
        self.state = read_state(home)
        self.findings = Findings()
        self._show_qa = show_qa
        self._all_on_server = home.config.answers == "server"

    @cached_property
    def previous(self) -> Previous:
        return load_previous(self.home, self.state.snapshot)

    @cached_property
    def fetched(self) -> list[Fetched]:
        if not (self.state.sources or self.state.snapshot):
            raise StepwiseError("There are no sources yet; add one with `stepwise ingest SOURCE`.")
        fetched = []
        for source in self.state.sources:
            try:
                fetched.append(fetch(source, self.home.path))
            except SourceUnreachable as error:
                self.findings.failures.append(str(error))
        return fetched

    @property
    def fingerprint(self) -> str:
        revisions = {source.name: UNREACHABLE for source in self.state.sources}
        return fingerprint(
            self.home, self.state, revisions | {each.source.name: each.revision for each in self.fetched}
        )

    @cached_property
    def content(self) -> Content:
        return gather(
            self.state.sources, self.fetched, self.previous.content, self.findings, show_qa=self._show_qa
        )

    @cached_property
    def images(self) -> Images:
        return store_images(self.home.store, self.content, self.fetched, self.previous.images, self.findings)

    @cached_property
    def pages(self) -> dict[str, Page]:
        return {
            slug: Page(
                entry.tutorial,
                public_steps(entry.tutorial, entry.quiz, all_on_server=self._all_on_server),
                {target: image.name for target, image in self.images[slug].items()},
                entry.path,
            )
            for slug, entry in self.content.entries.items()
        }

    @cached_property
    def specs(self) -> dict[str, Specs]:
        return {slug: self._specs(slug, entry) for slug, entry in self.content.entries.items()}

    @cached_property
    def leaks(self) -> list[str]:
        return [
            f"{slug}, {field}"
            for slug, page in self.pages.items()
            for field in secret_fields(page.steps, self.specs[slug], all_on_server=self._all_on_server)
        ]

    @cached_property
    def url_patterns(self) -> dict[str, str | None]:
        return {source.name.lower(): source.url_pattern for source in self.state.sources}

    @cached_property
    def digests(self) -> dict[str, str]:
        shared = code_digest(), self._all_on_server
        return {
            slug: digest_of(shared, entry.key, self.pages[slug].images, self.url_patterns[entry.source])
            for slug, entry in self.content.entries.items()
        }

    @property
    def extends_previous(self) -> bool:
        """Whether the published file can be copied and changed. A new model needs a new one."""
        catalog = self.previous.catalog
        return bool(catalog and catalog.tutorials and catalog.manifest.model == self.state.model)

    @cached_property
    def chunks(self) -> dict[str, list[ChunkedStep]]:
        """For the tutorials whose rows must be written."""
        published = self.previous.digests if self.extends_previous else {}
        return {
            slug: chunk_tutorial(entry.tutorial)
            for slug, entry in self.content.entries.items()
            if published.get(slug) != self.digests[slug]
        }

    @cached_property
    def vectors(self) -> NewVectors:
        steps = (step for steps in self.chunks.values() for step in steps)
        texts = {chunk.vector_hash: chunk.text for step in steps for chunk in step.chunks}
        if self.previous.catalog and self.extends_previous:
            for (known,) in self.previous.catalog.rows("SELECT hash FROM vectors"):
                texts.pop(known, None)
        return embed_missing(self.home, self.state.model, texts, self.progress)

    @property
    def step_count(self) -> int:
        return sum(len(entry.tutorial.steps) for entry in self.content.entries.values())

    @cached_property
    def embedded_steps(self) -> int:
        steps = (step for steps in self.chunks.values() for step in steps if step.number)
        return sum(any(chunk.vector_hash in self.vectors.embedded for chunk in step.chunks) for step in steps)

    @cached_property
    def prerequisite_edges(self) -> list[Edge]:
        return prerequisite_edges(self.content, self.findings)

    @cached_property
    def concept_edges(self) -> list[Edge]:
        return concept_edges(self.content)

    @cached_property
    def co_completion_edges(self) -> list[Edge]:
        return co_completion_edges(self.home.ledger, self.content.entries)

    @property
    def edges(self) -> list[Edge]:
        return self.prerequisite_edges + self.concept_edges + self.co_completion_edges

    def _specs(self, slug: str, entry: Entry) -> Specs:
        answers = answer_specs(entry.tutorial, entry.quiz, all_on_server=self._all_on_server)
        known = self.previous.content.entries.get(slug)
        revision = self.previous.specs[slug].revision if known else ""
        if not known or _rules(known) != _rules(entry):
            # Chained, so that going back to an earlier quiz is a change too.
            revision = digest_of(revision, _rules(entry))
        return Specs(answers, code_specs(entry.quiz), revision, entry.quiz.grading_context)


def _rules(entry: Entry) -> list[object]:
    """A quiz, whatever lines its blocks are on."""
    blocks = (*entry.quiz.questions, *entry.quiz.code_checks)
    return [entry.quiz.grading_context, *(msgspec.structs.replace(block, line=0) for block in blocks)]
