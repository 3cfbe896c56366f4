"""Turning a build into the current catalog."""

from collections import Counter, defaultdict
from pathlib import Path

from core.catalog.records import CATALOG_FORMAT, Manifest
from core.catalog.step_keywords import StepKeywords
from core.errors import StepwiseError
from core.ledger.snapshots import new_version, publish_snapshot
from core.store import Snapshot
from pipelines.ingest.build import Build, digest_of
from pipelines.ingest.cleanup import compact, orphan_share
from pipelines.ingest.records import Content
from pipelines.ingest.report import Receipt, Report
from pipelines.ingest.rows import Publication, as_json
from pipelines.ingest.snapshot_file import SnapshotFile, changed_copy, new_file
from pipelines.ingest.vectors import forget_unpublished

MOST_ORPHANS = 0.2


def publish(build: Build) -> Report:
    # The asset check stops a whole run earlier; this covers publishing alone.
    if build.leaks:
        raise StepwiseError(
            f"Nothing was published, since a public record carries a secret: {build.leaks[0]}."
        )
    home, previous, model = build.home, build.previous.catalog, build.state.model
    digest = digest_of(build.digests, build.content.listings, build.edges, model)
    if previous and previous.manifest.digest == digest:
        snapshot = previous.snapshot
        # The storage may be new, or may have lost the file.
        if snapshot.name not in home.store.names("catalog"):
            home.store.put(snapshot.name)
    else:
        version = new_version()
        _write(build, home.store.path(Snapshot("catalog", version, None).name), digest)
        snapshot = home.store.seal("catalog", version)

    steps, embedded = build.step_count, build.embedded_steps
    removed = (_steps(build.previous.content) - _steps(build.content)).total()
    changed = snapshot != build.state.snapshot
    report = Report(
        snapshot.version,
        len(build.content.entries),
        steps,
        embedded,
        steps - embedded,
        removed,
        changed,
        build.findings,
    )
    receipt = as_json(Receipt(build.fingerprint, report))
    publish_snapshot(home.ledger, snapshot, replaces=build.state.snapshot, receipt=receipt)
    forget_unpublished(home)
    home.store.prune(snapshot)
    return report


def _write(build: Build, path: Path, digest: str) -> None:
    previous, vectors = build.previous.catalog, build.vectors.by_hash
    sizes = {vector.dimensions for vector in vectors.values()}
    if previous and build.extends_previous:
        sizes.add(previous.manifest.dimensions)
    if len(sizes) > 1:
        forget_unpublished(build.home)
        raise StepwiseError(
            f"The model {build.state.model.name} now returns vectors of another size; "
            "give the new model its own name in the embeddingModel setting."
        )
    dimensions = max(sizes, default=1)
    original = build.home.store.path(previous.snapshot.name) if previous and build.extends_previous else None
    with changed_copy(path, original) if original else new_file(path, dimensions) as file:
        file.remove_tutorials({*build.chunks, *(build.previous.digests.keys() - build.digests.keys())})
        _append_tutorials(file, build)
        file.add_vectors(vectors)
        file.replace("manifest", [[as_json(Manifest(CATALOG_FORMAT, build.state.model, dimensions, digest))]])
        file.replace("listings", [(key, as_json(listed)) for key, listed in build.content.listings.items()])
        file.replace("edges", [(edge.kind, edge.source, edge.target, edge.weight) for edge in build.edges])
        file.replace("keyword_indexes", StepKeywords.build(file.connection).to_rows())
        # Replaced rows leave holes in the file, as they all do after an upgrade.
        riddled = original and len(build.chunks) > len(build.digests) / 2
        crowded = riddled or orphan_share(file.connection) > MOST_ORPHANS
    if crowded:
        compact(path, path, dimensions)


def _append_tutorials(file: SnapshotFile, build: Build) -> None:
    tables = defaultdict(list)
    for slug, steps in build.chunks.items():
        entry = build.content.entries[slug]
        url_pattern = build.url_patterns[entry.source]
        publication = Publication(
            entry,
            build.images[slug],
            build.pages[slug],
            build.specs[slug],
            steps,
            url_pattern,
            build.digests[slug],
        )
        for table, row in publication.rows():
            tables[table].append(row)
    for table, rows in tables.items():
        file.append(table, rows)


def _steps(content: Content) -> Counter[tuple[str, str]]:
    """By title, so that an edited or renumbered step is still the same step."""
    return Counter(
        (slug, step.title) for slug, entry in content.entries.items() for step in entry.tutorial.steps
    )
