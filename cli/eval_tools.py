"""`stepwise eval tools`."""

import typer

from cli.options import HomeOption, JsonOption, print_json
from cli.tables import print_table

commands = typer.Typer()


@commands.command()
def tools(home: HomeOption = None, as_json: JsonOption = False) -> None:
    """Check that the configured model picks the right tool; exit 1 below 90%. It costs tokens."""
    import asyncio

    from core.home import Home
    from serving.guide.tool_evaluation import PASS_MARK, score_tools

    scores = asyncio.run(score_tools(Home(home)))
    if as_json:
        print_json(scores)
    else:
        if missed := [each for each in scores["results"] if each["picked"] != each["expected"]]:
            rows = [
                [
                    each["expected"] or "no tool",
                    each["picked"] or "no tool",
                    each["prompt"].partition("\n")[0],
                ]
                for each in missed
            ]
            print_table(["Expected", "Picked", "Prompt"], rows)
            print()
        print(
            f"{'Passed' if scores['passed'] else 'Failed'}: {scores['model']} picked right on"
            f" {scores['correct']} of {scores['cases']} prompts"
            f" ({scores['accuracy']:.0%}; {PASS_MARK:.0%} passes) and used {scores['tokens']:,} tokens."
        )
        if scores["skipped"]:
            print(f"{scores['skipped']} prompts were skipped, as this catalog has no event.")
    raise typer.Exit(0 if scores["passed"] else 1)
