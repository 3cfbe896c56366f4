"""`stepwise doctor`."""

import typer

from cli.options import HomeOption, JsonOption, print_json
from cli.reporting import counted, printable

commands = typer.Typer()

_MARKS = {"ok": ("ok", "green"), "warning": ("warn", "yellow"), "failure": ("FAIL", "red")}


@commands.command()
def doctor(home: HomeOption = None, as_json: JsonOption = False) -> None:
    """Check the deployment and name each fix. Makes one small call to each model. Exits with 1 on failure."""
    from msgspec.structs import asdict

    from core.health import run_checks
    from core.home import Home
    from pipelines import health as pipeline
    from serving import health as server

    findings = []
    for name, finding in run_checks(Home(home), pipeline.CHECKS | server.CHECKS):
        findings.append({"check": name} | asdict(finding))
        if not as_json:
            mark, colour = _MARKS[finding.status]
            typer.echo(f"{typer.style(f'{mark:4}', colour)}  {name:13}  {printable(finding.message)}")
            if finding.fix:
                typer.echo(f"{'':21}Fix: {printable(finding.fix)}")
    failures, warnings = (sum(each["status"] == kind for each in findings) for kind in ("failure", "warning"))
    if as_json:
        print_json({"ok": not failures, "findings": findings})
    else:
        print(f"\n{counted(failures, 'failure')}, {counted(warnings, 'warning')}.")
    raise typer.Exit(1 if failures else 0)
