"""`stepwise export` and `stepwise preview`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from cli.options import HomeOption
from cli.reporting import counted, print_findings, printable

if TYPE_CHECKING:
    from pipelines.ingest.report import Findings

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


@commands.command()
def preview(
    paths: Annotated[
        list[Path],
        typer.Argument(
            metavar="PATH...",
            exists=True,
            help="A repository or one tutorial, and any twin with its quizzes.",
        ),
    ],
    port: Annotated[int, typer.Option(min=0, max=65535, help="The port to listen on.")] = 8001,
    home: HomeOption = None,
) -> None:
    """Serve a working copy, with its problems and qa-only blocks, and reload it on every save."""
    import tempfile
    import threading

    from core.home import Home
    from pipelines.preview import follow, preview_home, rebuild
    from serving.run import serve

    def announce(url: str) -> None:
        print(f"Previewing at {url}. Pages reload when you save; Ctrl+C stops.", flush=True)

    folders = [(path if path.is_dir() else path.parent).resolve() for path in paths]
    with tempfile.TemporaryDirectory(prefix="stepwise-preview-") as scratch:
        working = preview_home(Path(scratch), Home(home), folders)
        _print_outcome(rebuild(working))
        stop = threading.Event()
        watcher = threading.Thread(target=follow, args=(working, folders, stop, _print_outcome))
        watcher.start()
        try:
            serve(working, port=port, dev_login=True, grace_seconds=1, on_listening=announce)
        finally:
            stop.set()
            watcher.join()


def _print_outcome(findings: "Findings") -> None:
    print_findings(findings)
    for failure in findings.failures:
        print(printable(failure))
    print(f"Built with {counted(len(findings.problems) + len(findings.failures), 'problem')}.", flush=True)
