"""`stepwise search`."""

import sys
import textwrap
from typing import TYPE_CHECKING, Annotated

import typer

from cli.options import HomeOption, JsonOption, print_json
from cli.reporting import printable

if TYPE_CHECKING:
    from core.catalog.records import Hit

commands = typer.Typer()


@commands.command()
def search(
    question: Annotated[list[str], typer.Argument(help="A question, or - to read one per line.")],
    home: HomeOption = None,
    as_json: JsonOption = False,
) -> None:
    """Find the steps that best answer a question."""
    from core.catalog.reader import Catalog
    from core.home import Home
    from core.ledger.settings import read_settings

    deployment = Home(home)
    catalog, settings = Catalog.current(deployment), read_settings(deployment.ledger)
    lines = (line.decode("utf-8-sig", "replace") for line in sys.stdin.buffer)
    for asked in lines if question == ["-"] else [" ".join(question)]:
        hits = catalog.search_steps(
            asked, limit=settings.embedding_top_k, min_score=settings.embedding_min_score
        )
        if as_json:
            print_json([hit.to_json() for hit in hits])
        else:
            print("\n".join(map(_describe, hits)) or "No step answers that.", flush=True)


def _describe(hit: "Hit") -> str:
    title = printable(" › ".join(filter(None, (hit.tutorial_title, hit.step_title))))
    excerpt = textwrap.wrap(printable(hit.excerpt), 100, max_lines=3, placeholder=" …")
    lines = [title, *excerpt, *filter(None, [hit.url])]
    return f"[{hit.slug} #{hit.step_number}]  {hit.score:.2f}\n" + "".join(f"  {line}\n" for line in lines)
