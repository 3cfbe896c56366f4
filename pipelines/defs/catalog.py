"""From tutorials to the published catalog, and its nightly cleanup."""

import dagster as dg

from core.ledger.limits import drop_expired_admissions
from core.ledger.questions import forget_old_questions
from pipelines.defs.content import GROUP, private_sidecars, public_pages, tutorials
from pipelines.defs.graph import learning_graph
from pipelines.defs.resources import Ingest
from pipelines.ingest.cleanup import clean_up
from pipelines.ingest.publish import publish


@dg.asset(group_name=GROUP, kinds={"python"}, deps=[tutorials])
def step_chunks(ingest: dg.ResourceParam[Ingest]) -> dg.MaterializeResult[None]:
    """The steps of new and changed tutorials, cut into parts that are small enough to embed."""
    with ingest.stage() as build:
        chunks = sum(len(step.chunks) for steps in build.chunks.values() for step in steps)
        return dg.MaterializeResult(metadata={"changed tutorials": len(build.chunks), "chunks": chunks})


@dg.asset(group_name=GROUP, kinds={"numpy"}, deps=[step_chunks])
def step_vectors(ingest: dg.ResourceParam[Ingest]) -> dg.MaterializeResult[None]:
    """One vector per chunk, keyed by its text and the model, so that only new text is embedded."""
    with ingest.stage() as build:
        return dg.MaterializeResult(
            metadata={
                "model": build.state.model.name,
                "chunks embedded": len(build.vectors.embedded),
                "steps embedded": build.embedded_steps,
                "steps reused": build.step_count - build.embedded_steps,
            }
        )


@dg.asset(
    group_name=GROUP, kinds={"duckdb"}, deps=[public_pages, private_sidecars, step_vectors, learning_graph]
)
def catalog(ingest: dg.ResourceParam[Ingest]) -> dg.MaterializeResult[None]:
    """The immutable snapshot that servers read: pages, specs, graph, keyword index and HNSW index."""
    with ingest.stage() as build:
        ingest.report = report = publish(build)
        return dg.MaterializeResult(
            data_version=dg.DataVersion(report.version),
            metadata={
                "version": report.version,
                "changed": report.changed,
                "tutorials": report.tutorials,
                "steps": report.steps,
                "steps removed": report.removed,
            },
        )


@dg.asset(group_name=GROUP, kinds={"duckdb"}, deps=[catalog])
def orphan_cleanup(ingest: dg.ResourceParam[Ingest]) -> dg.MaterializeResult[None]:
    """The catalog rebuilt without unused vectors. Old snapshots, unused images and expired rows go too."""
    with ingest.stage() as build:
        cleaned = clean_up(build.home)
        return dg.MaterializeResult(
            metadata={
                "vectors removed": cleaned.vectors,
                "images removed": cleaned.images,
                "expired admissions": drop_expired_admissions(build.home.ledger),
                "expired questions": forget_old_questions(build.home.ledger),
            }
        )
