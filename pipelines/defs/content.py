"""From sources to public pages and private specs."""

import dagster as dg

from pipelines.defs.previews import problem_table, table
from pipelines.defs.resources import Ingest
from pipelines.ingest.sidecars import write_sidecars

# One group, which the UI shows opened; several would each start as a closed box.
GROUP = "ingest"


@dg.asset(group_name=GROUP, kinds={"git"})
def source_files(ingest: dg.ResourceParam[Ingest]) -> dg.MaterializeResult[None]:
    """The files of every registered folder and git repository. A git source is fetched shallowly."""
    with ingest.stage() as build:
        rows = [
            (each.source.name, len(each.tree.texts), len(each.tree.images), each.revision[:12])
            for each in build.fetched
        ]
        return dg.MaterializeResult(
            metadata={
                "sources": len(build.fetched),
                "text files": sum(len(each.tree.texts) for each in build.fetched),
                "unreachable": len(build.findings.failures),
                "preview": table(("source", "text files", "images", "revision"), rows),
            }
        )


@dg.asset(group_name=GROUP, kinds={"markdown"}, deps=[source_files])
def tutorials(ingest: dg.ResourceParam[Ingest]) -> dg.MaterializeResult[None]:
    """One record per tutorial, with its steps, quiz and images. A broken one keeps its last good version."""
    with ingest.stage() as build:
        images = {image.name for shown in build.images.values() for image in shown.values()}
        problems = build.findings.errors_first()
        errors = sum(problem.severity == "error" for problem in problems)
        return dg.MaterializeResult(
            metadata={
                "dagster/row_count": len(build.content.entries),
                "steps": build.step_count,
                "images": len(images),
                "held back": len(build.findings.held_back),
                "errors": errors,
                "warnings": len(problems) - errors,
                "problems": problem_table(problems),
                "skipped files": table(("file", "reason"), build.findings.skipped.items()),
            }
        )


@dg.asset(
    group_name=GROUP,
    kinds={"json"},
    deps=[tutorials],
    check_specs=[
        dg.AssetCheckSpec(
            "no_secrets",
            asset="public_pages",
            blocking=True,
            description="No public record carries a secret field. A failure stops the publish.",
        )
    ],
)
# With a check attached, Dagster rejects MaterializeResult[None].
def public_pages(ingest: dg.ResourceParam[Ingest]) -> dg.MaterializeResult:  # type: ignore[type-arg]
    """One page per tutorial as learners get it, without the answers that the server grades."""
    with ingest.stage() as build:
        questions = [
            q for page in build.pages.values() for step in page.steps for q in step.get("validation", ())
        ]
        if build.leaks:
            ingest.error = f"Nothing was published, since a public record carries a secret: {build.leaks[0]}."
        leaks = table(("field",), zip(build.leaks))
        return dg.MaterializeResult(
            metadata={
                "dagster/row_count": len(build.pages),
                "questions graded in the browser": sum("aiGrading" not in question for question in questions),
                "questions graded on the server": sum("aiGrading" in question for question in questions),
            },
            check_results=[dg.AssetCheckResult(passed=not build.leaks, metadata={"secret fields": leaks})],
        )


@dg.asset(group_name=GROUP, kinds={"json"}, deps=[tutorials])
def private_sidecars(ingest: dg.ResourceParam[Ingest]) -> dg.MaterializeResult[None]:
    """Reference answers and solutions, in files that only their owner can read and nothing serves."""
    with ingest.stage() as build:
        folder = build.home.folder("sidecars")
        names = write_sidecars(folder, build.specs)
        return dg.MaterializeResult(
            metadata={
                "files": len(names),
                "answer specs": sum(len(specs.answers) for specs in build.specs.values()),
                "code specs": sum(len(specs.code) for specs in build.specs.values()),
                "folder": dg.MetadataValue.path(folder),
            }
        )
