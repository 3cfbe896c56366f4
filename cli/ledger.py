"""`stepwise ledger`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from cli.options import HomeOption
from core.errors import StepwiseError

if TYPE_CHECKING:
    from core.ledger.database import Ledger

commands = typer.Typer(no_args_is_help=True)


@commands.command()
def backup(file: Annotated[Path, typer.Argument(help="The file to write.")], home: HomeOption = None) -> None:
    """Copy the SQLite ledger to a file. Servers and runs can stay up."""
    from core.ledger.transfer import back_up

    back_up(_existing_ledger(home), file)
    print(f"Backed up the ledger to {file}.")


@commands.command()
def move(
    url: Annotated[str, typer.Argument(help="An empty database: postgresql://user@host/name.")],
    home: HomeOption = None,
) -> None:
    """Copy the SQLite ledger into PostgreSQL. Stop the servers first, or their later writes stay behind."""
    from core.ledger import transfer
    from core.ledger.database import Ledger

    rows = transfer.move(_existing_ledger(home), Ledger.open(url))
    print(f"Copied {rows:,} rows. To use them, set ledger_url and STEPWISE_SECRET_KEY on every machine.")


def _existing_ledger(path: Path | None) -> "Ledger":
    from core.home import Home

    home = Home(path)
    # Opening would create an empty ledger, and a mistyped home would replace a good backup with it.
    if not (home.config.ledger_url or home.ledger_file.exists()):
        raise StepwiseError(f"There is no ledger in {home.path}.")
    return home.ledger
