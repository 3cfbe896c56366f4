"""`stepwise demo`, `up` and `serve`."""

from contextlib import ExitStack
from typing import TYPE_CHECKING, Annotated, Any

import typer

from cli.options import HomeOption
from cli.reporting import embedding_progress, print_report
from core.errors import StepwiseError

if TYPE_CHECKING:
    from core.home import Home

commands = typer.Typer()

Host = Annotated[str, typer.Option(help="Address to listen on; 0.0.0.0 for every interface.")]
Port = Annotated[int, typer.Option(min=0, max=65535, help="Port of the site and the API; 0 picks one.")]
DagsterPort = Annotated[int, typer.Option(min=0, max=65535, help="Port of the Dagster UI, on 127.0.0.1.")]
Workers = Annotated[int, typer.Option(min=1, max=256, help="Server processes.")]
DevLogin = Annotated[
    bool, typer.Option("--dev-login", help="Let anyone on this machine sign in without a password.")
]
AccessLog = Annotated[bool, typer.Option("--access-log", help="Log each request, without its query.")]
Grace = Annotated[
    float,
    typer.Option(min=0, max=3600, metavar="SECONDS", help="Time for running chats to finish on shutdown."),
]
Sources = Annotated[
    list[str] | None,
    typer.Argument(metavar="[SOURCE]...", help="Folders or git addresses.", show_default="the sample"),
]


@commands.command()
def demo(
    sources: Sources = None, port: Port = 8000, dagster_port: DagsterPort = 3000, home: HomeOption = None
) -> None:
    """Try everything, on the sample or on your own tutorials. Keeps its state in the home's demo folder."""
    from core.models.providers import provider_kind
    from pipelines.demo import demo_home, prepare_demo

    deployment = demo_home(home)
    print(f"Preparing the demo in {deployment.path} …", flush=True)
    with embedding_progress() as progress:
        report = prepare_demo(deployment, sources or (), progress)
    print_report(report)
    if report.findings.failures:
        raise StepwiseError(" ".join(report.findings.failures))
    if provider_kind(deployment.config.provider) == "none":
        print("No chat model is set, so chat answers with search results; OPENAI_API_KEY adds one.")
    _up(deployment, dagster_port, port=port, dev_login=True)


@commands.command()
def up(
    host: Host = "127.0.0.1",
    port: Port = 8000,
    dagster_port: DagsterPort = 3000,
    workers: Workers = 1,
    dev_login: DevLogin = False,
    access_log: AccessLog = False,
    grace: Grace = 20,
    home: HomeOption = None,
) -> None:
    """Serve, and run the Dagster UI and the schedules that keep the catalog current."""
    from core.home import Home

    _up(
        Home(home),
        dagster_port,
        host=host,
        port=port,
        workers=workers,
        dev_login=dev_login,
        access_log=access_log,
        grace_seconds=grace,
    )


@commands.command()
def serve(
    host: Host = "127.0.0.1",
    port: Port = 8000,
    workers: Workers = 1,
    dev_login: DevLogin = False,
    access_log: AccessLog = False,
    grace: Grace = 20,
    home: HomeOption = None,
) -> None:
    """Serve the pages and the API."""
    from core.home import Home
    from serving import run

    run.serve(
        Home(home),
        host=host,
        port=port,
        workers=workers,
        dev_login=dev_login,
        access_log=access_log,
        grace_seconds=grace,
    )


def _up(home: "Home", dagster_port: int, *, dev_login: bool, **options: Any) -> None:
    from pipelines.supervisor import dagster_services
    from serving import run

    with ExitStack() as running:

        def start_dagster(url: str) -> None:
            dagster_url = running.enter_context(dagster_services(home, dagster_port))
            console = f"{url}/login?user=admin-1&admin=1&returnTo=/admin/" if dev_login else f"{url}/admin/"
            print(f"\n  Site     {url}\n  Admin    {console}\n  Dagster  {dagster_url}\n")
            print("Press Ctrl+C to stop.", flush=True)

        run.serve(home, dev_login=dev_login, on_listening=start_dagster, **options)
