"""`stepwise export` and `stepwise preview`."""

from pathlib import Path
from typing import Annotated

import typer

from cli.options import HomeOption
from cli.reporting import counted

commands = typer.Typer()


@commands.command()
def export(
    folder: Annotated[
        Path, typer.Argument(metavar="DIR", help="A content section, such as content/tutorials.")
    ],
    home: HomeOption = None,
) -> None:
    """Write the published tutorials and their images as content for a static site."""
    from core.catalog.reader import Catalog
    from core.home import Home
    from core.pages.export import export_pages

    deployment = Home(home)
    catalog = Catalog.current(deployment)
    removed = export_pages(catalog, folder, deployment.config.tutorial_url)
    tidied = f", and removed {counted(removed, 'outdated file')}" if removed else ""
    print(f"Exported {counted(len(catalog.tutorials), 'tutorial')} to {folder}{tidied}.")
