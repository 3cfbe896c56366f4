"""`stepwise eval retrieval`."""

from pathlib import Path
from typing import Annotated

import typer

from cli.options import HomeOption, JsonOption, print_json

commands = typer.Typer()

_LABELS = {
    "questions": "Questions",
    "firstHitRight": "First hit right",
    "inTopFive": "Right within the top five",
    "meanReciprocalRank": "Mean reciprocal rank",
    "offTopicQuestions": "Off-topic questions",
    "offTopicWithoutHits": "Of those, with no hit",
    "medianMs": "Median time, ms",
}


@commands.command()
def retrieval(
    file: Annotated[Path, typer.Argument(help='JSON lines: {"question", "relevant": \\[{"slug", "step"}]}.')],
    home: HomeOption = None,
    as_json: JsonOption = False,
) -> None:
    """Score search on questions whose right steps are known."""
    from core.cases import read_cases
    from core.catalog.evaluation import Case, score_retrieval
    from core.catalog.reader import Catalog
    from core.home import Home
    from core.ledger.settings import read_settings

    deployment, cases = Home(home), read_cases(file, Case)
    scores = score_retrieval(
        Catalog.current(deployment), cases, read_settings(deployment.ledger).embedding_min_score
    )
    if as_json:
        print_json(scores)
    else:
        print("\n".join(f"{_LABELS[name]:<27}{value}" for name, value in scores.items() if value is not None))
