"""Options and output that every command shares."""

import json
from pathlib import Path
from typing import Annotated

import typer

HomeOption = Annotated[
    Path | None,
    typer.Option(
        "--home", metavar="DIR", envvar="STEPWISE_HOME", help="State folder.", show_default="./data"
    ),
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON, and nothing else, on standard output.")]


def print_json(value: object) -> None:
    print(json.dumps(value, default=str), flush=True)
