"""`stepwise settings`."""

import json
from collections.abc import Collection
from typing import Annotated, Any

import typer

from cli.options import HomeOption, JsonOption, print_json
from core.errors import StepwiseError

commands = typer.Typer(no_args_is_help=True)


@commands.command()
def show(home: HomeOption = None, as_json: JsonOption = False) -> None:
    """Print every setting."""
    from core.home import Home
    from core.ledger.settings import read_settings

    settings = read_settings(Home(home).ledger).to_json()
    _print(settings, settings.keys() - {"ID"}, as_json=as_json)


@commands.command("set")
def change(
    assignments: Annotated[
        list[str], typer.Argument(metavar="NAME=VALUE...", help="Such as enabled=true; null clears a value.")
    ],
    home: HomeOption = None,
    as_json: JsonOption = False,
) -> None:
    """Change settings. Running servers use them from the next request on."""
    from core.home import Home
    from core.ledger.settings import update_settings
    from core.settings import ChatSettings

    names = [name for name in ChatSettings().to_json() if name != "ID"]
    changes = dict(_parse(assignment, names) for assignment in assignments)
    settings = update_settings(Home(home).ledger, changes, from_text=True)
    _print(settings.to_json(), changes, as_json=as_json)


def _parse(assignment: str, names: list[str]) -> tuple[str, str | None]:
    from difflib import get_close_matches

    typed, equals, value = (part.strip() for part in assignment.partition("="))
    if not equals:
        raise StepwiseError(f"Write a setting as NAME=VALUE, such as enabled=true, not {assignment!r}.")
    known = {name.lower(): name for name in names}
    if (key := typed.lower().replace("_", "").replace("-", "")) not in known:
        close = get_close_matches(key, known, n=1)
        advice = f"did you mean {known[close[0]]}?" if close else "`stepwise settings show` lists them."
        raise StepwiseError(f"There is no setting {typed!r}; {advice}")
    return known[key], None if value.lower() in ("", "null") else value


def _print(settings: dict[str, Any], shown: Collection[str], *, as_json: bool) -> None:
    if as_json:
        print_json(settings)
        return
    width = max(map(len, shown))
    for name, value in settings.items():
        if name in shown:
            print(f"{name:{width}}  {json.dumps(value, ensure_ascii=False)}")
