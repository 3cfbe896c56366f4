"""`stepwise ingest` and `stepwise check`."""

from typing import Annotated

import typer

from cli.options import HomeOption, JsonOption, print_json
from cli.reporting import counted, embedding_progress, print_findings, print_report
from core.errors import StepwiseError

commands = typer.Typer()

_SOURCES = typer.Argument(metavar="SOURCE...", help="Folders or git addresses.", show_default=False)


@commands.command()
def ingest(
    sources: Annotated[list[str] | None, _SOURCES] = None,
    force: Annotated[
        bool, typer.Option("--force", help="Run even if nothing seems to have changed.")
    ] = False,
    home: HomeOption = None,
    as_json: JsonOption = False,
) -> None:
    """Register any new sources, then publish all of them as a searchable catalog."""
    import msgspec

    from core.home import Home
    from pipelines.ingest import run

    with embedding_progress() as progress:
        report = run.ingest(Home(home), sources or (), force=force, progress=progress)
    if as_json:
        counts = ("version", "tutorials", "steps", "embedded", "reused", "removed")
        problems = msgspec.to_builtins(report.findings.errors_first())
        print_json({name: getattr(report, name) for name in counts} | {"problems": problems})
    else:
        print_report(report)
    if report.findings.failures:
        raise StepwiseError(" ".join(report.findings.failures))


@commands.command()
def check(
    sources: Annotated[list[str], _SOURCES], home: HomeOption = None, as_json: JsonOption = False
) -> None:
    """Parse sources and list their problems, without publishing. Exits with 1 on errors."""
    import msgspec

    from core.home import Home
    from pipelines.ingest.checking import check_sources
    from pipelines.ingest.secrets import public_steps

    deployment = Home(home)
    content, findings = check_sources(sources, deployment.path)
    errors = sum(problem.severity == "error" for problem in findings.problems)
    if as_json:
        all_on_server = deployment.config.answers == "server"
        tutorials = [
            {"slug": slug, "title": entry.tutorial.title, "tags": entry.tutorial.tags}
            | {"steps": public_steps(entry.tutorial, entry.quiz, all_on_server=all_on_server)}
            for slug, entry in content.entries.items()
        ]
        print_json({"tutorials": tutorials, "problems": msgspec.to_builtins(findings.errors_first())})
    else:
        print_findings(findings, most_warnings=None)
        checked = counted(len({*content.entries, *findings.held_back}), "tutorial")
        warnings = counted(len(findings.problems) - errors, "warning")
        print(f"Checked {checked}: {counted(errors, 'error')}, {warnings}.")
    if findings.failures:
        raise StepwiseError(
            " ".join(failure.partition(";")[0].rstrip(".") + "." for failure in findings.failures)
        )
    raise typer.Exit(1 if errors else 0)
