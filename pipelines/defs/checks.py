"""Checks on the published catalog. They read the file itself, so they can also run alone."""

from collections.abc import Iterator

import dagster as dg

from core.catalog.reader import Catalog
from pipelines.defs.previews import table
from pipelines.defs.resources import CATALOG, Ingest
from pipelines.ingest.build import Build


def _coverage(build: Build, catalog: Catalog) -> dg.AssetCheckResult:
    covered = catalog.coverage
    return dg.AssetCheckResult(
        check_name="coverage",
        passed=covered.embedded_tutorials == covered.tutorials,
        metadata={"steps": covered.steps, "steps without a vector": covered.steps - covered.embedded_steps},
    )


def _drift(build: Build, catalog: Catalog) -> dg.AssetCheckResult:
    published = dict(catalog.rows("SELECT slug, digest FROM tutorials"))
    drifted = {slug: "differs from its source" for slug, _ in published.items() ^ build.digests.items()}
    drifted |= dict.fromkeys(build.findings.held_back, "held back by an error")
    return dg.AssetCheckResult(
        check_name="drift",
        passed=not drifted,
        severity=dg.AssetCheckSeverity.WARN,
        metadata={"tutorials": len(drifted), "preview": table(("slug", "reason"), sorted(drifted.items()))},
    )


def _sources_read(build: Build, catalog: Catalog) -> dg.AssetCheckResult:
    _ = build.content  # Only parsing shows that a source is empty.
    failures = build.findings.failures
    return dg.AssetCheckResult(
        check_name="sources_read", passed=not failures, description=" ".join(failures) or None
    )


@dg.multi_asset_check(
    specs=[
        dg.AssetCheckSpec("coverage", asset=CATALOG, description="Every published step has its vectors."),
        dg.AssetCheckSpec(
            "drift", asset=CATALOG, description="Every tutorial is published as its source has it."
        ),
        dg.AssetCheckSpec(
            "sources_read",
            asset=CATALOG,
            blocking=True,
            description="No source was unreachable or empty. It fails the run once the others are published.",
        ),
    ],
    can_subset=True,
)
def catalog_checks(
    context: dg.AssetCheckExecutionContext, ingest: dg.ResourceParam[Ingest]
) -> Iterator[dg.AssetCheckResult]:
    checks = {"coverage": _coverage, "drift": _drift, "sources_read": _sources_read}
    with ingest.stage() as build:
        catalog = Catalog.current(build.home)
        results = [checks[key.name](build, catalog) for key in sorted(context.selected_asset_check_keys)]
    yield from results
