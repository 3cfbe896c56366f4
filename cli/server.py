"""`stepwise serve`, `up` and `demo`."""

from typing import Annotated

import typer

from cli.options import HomeOption

commands = typer.Typer()

Host = Annotated[str, typer.Option(help="Address to listen on; 0.0.0.0 for every interface.")]
Port = Annotated[int, typer.Option(min=0, max=65535, help="Port of the site and the API.")]
Workers = Annotated[int, typer.Option(min=1, max=256, help="Server processes.")]
DevLogin = Annotated[
    bool, typer.Option("--dev-login", help="Let anyone on this machine sign in without a password.")
]
AccessLog = Annotated[bool, typer.Option("--access-log", help="Log each request, without its query.")]
Grace = Annotated[
    float,
    typer.Option(min=0, max=3600, metavar="SECONDS", help="Time for running chats to finish on shutdown."),
]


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
