"""`stepwise eval grading`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from cli.options import HomeOption, JsonOption, print_json
from cli.tables import print_table
from core.errors import StepwiseError

commands = typer.Typer()


@commands.command()
def grading(
    file: Annotated[Path, typer.Argument(help='JSON lines: {"question", "reference", "answer", "label"}.')],
    limit: Annotated[int | None, typer.Option(min=1, help="Grade only the first so many cases.")] = None,
    concurrency: Annotated[int, typer.Option(min=1, max=64, help="Model calls at a time.")] = 4,
    home: HomeOption = None,
    as_json: JsonOption = False,
) -> None:
    """Score the configured model as a grader, on answers that people have marked. It costs tokens."""
    import asyncio

    scores = asyncio.run(_score(file, limit, concurrency, home))
    if scores["errors"] and scores["errors"] == scores["modelCalls"]:
        raise StepwiseError("The model gave no verdict on any case; the lines above say why.")
    if as_json:
        print_json(scores)
    else:
        _print_scores(scores)


async def _score(file: Path, limit: int | None, concurrency: int, path: Path | None) -> dict[str, Any]:
    from contextlib import aclosing

    from core.cases import read_cases
    from core.grading.evaluation import MarkedAnswer, score_grading
    from core.home import Home
    from core.ledger.settings import read_settings
    from core.models.providers import Providers
    from core.pricing import Prices

    home, cases = Home(path), read_cases(file, MarkedAnswer)[:limit]
    async with aclosing(Providers(home)) as providers:
        if (model := providers.chat_model(read_settings(home.ledger))) is None:
            raise StepwiseError("No chat model is configured; set OPENAI_API_KEY or OPENAI_BASE_URL.")
        return await score_grading(model, home.meter, Prices(home.config.pricing), cases, concurrency)


def _print_scores(scores: dict[str, Any]) -> None:
    compared = {
        f"{scores['model']} with the label": scores,
        "One person with the other": scores["humanAgreement"],
    }
    agreement = [
        [name, each["cases"], _share(each["accuracy"]), _share(each["weightedKappa"])]
        for name, each in compared.items()
        if each
    ]
    print_table(["Agreement of", "Cases", "Accuracy", "Weighted kappa"], agreement, right=(1, 2, 3))
    print()
    confusion = [[label, *given.values()] for label, given in scores["confusion"].items()]
    print_table(["Label / verdict", *scores["confusion"]["pass"]], confusion, right=(1, 2, 3, 4))
    spend = {
        "Prompt version": scores["promptVersion"],
        "Model calls": scores["modelCalls"],
        "Replies redacted": scores["redacted"],
        "Median time, ms": scores["medianMs"],
        "Tokens": f"{scores['promptTokens']:,} prompt, {scores['completionTokens']:,} completion",
        "Cost": _cost(scores["costUsd"], scores["cases"]),
    }
    print("", *(f"{name:<18}{value}" for name, value in spend.items() if value is not None), sep="\n")


def _share(value: float | None) -> str:
    return "n/a" if value is None else f"{value:.2f}"


def _cost(dollars: float | None, cases: int) -> str:
    if dollars is None:
        return "unknown: this model has no price; give it one under [pricing] in stepwise.toml"
    return f"${dollars:.4f}, or ${1000 * dollars / cases:.2f} for 1,000 answers"
