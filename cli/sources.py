"""`stepwise sources`."""

from typing import Annotated, Literal

import typer

from cli.options import HomeOption, JsonOption, print_json
from core.errors import StepwiseError

commands = typer.Typer(no_args_is_help=True)


@commands.command()
def add(
    location: Annotated[str, typer.Argument(help="A folder or a git address.")],
    name: Annotated[str | None, typer.Option(help="Defaults to the folder's or repository's name.")] = None,
    branch: Annotated[str | None, typer.Option(help="A git branch or tag.")] = None,
    token_env: Annotated[str | None, typer.Option(help="The variable that holds a git token.")] = None,
    layout: Annotated[
        Literal["auto", "tutorials", "markdown"],
        typer.Option("--format", help="Tutorial folders or plain pages."),
    ] = "auto",
    root: Annotated[str, typer.Option(help="Read only this folder of the source.")] = "",
    include: Annotated[
        list[str] | None, typer.Option(help="Publish only paths that match; repeatable.")
    ] = None,
    exclude: Annotated[list[str] | None, typer.Option(help="Leave out paths that match; repeatable.")] = None,
    url_pattern: Annotated[
        str | None, typer.Option(help="Where the pages are, using {slug}, {path}, {anchor} and {step}.")
    ] = None,
    home: HomeOption = None,
) -> None:
    """Register a source, or replace the options of a registered one."""
    from core.home import Home
    from core.ledger.sources import list_sources
    from core.source import Source, absolute_location
    from pipelines.ingest.registering import add_source, new_sources

    deployment, location = Home(home), absolute_location(location)
    known = list_sources(deployment.ledger)
    name = name or next(
        each.name for each in known + new_sources([location], known) if each.location == location
    )
    source = Source(
        name=name,
        location=location,
        branch=branch,
        token_env=token_env,
        format=layout,
        root=root,
        include=tuple(include or ()),
        exclude=tuple(exclude or ()),
        url_pattern=url_pattern,
    )
    for other in known:
        if other.name.lower() != name.lower() and (other.location, other.root, other.branch) == (
            location,
            root,
            branch,
        ):
            raise StepwiseError(f"{location} is already registered as {other.name}.")
    add_source(deployment, source)
    verb = "Updated" if name.lower() in {each.name.lower() for each in known} else "Added"
    print(f"{verb} {name}. `stepwise ingest` publishes it.")


@commands.command("list")
def list_(home: HomeOption = None, as_json: JsonOption = False) -> None:
    """Show the registered sources and their options."""
    import msgspec

    from core.home import Home
    from core.ledger.sources import list_sources

    sources = list_sources(Home(home).ledger)
    if as_json:
        print_json([msgspec.structs.asdict(source) for source in sources])
        return
    width = max((len(source.name) for source in sources), default=0)
    for options in msgspec.to_builtins(sources):
        print(
            options.pop("name").ljust(width),
            options.pop("location"),
            *(f"{k}={v}" for k, v in options.items()),
            sep="  ",
        )
    if not sources:
        print("There are no sources yet; add one with `stepwise ingest SOURCE`.")


@commands.command()
def remove(
    name: Annotated[str, typer.Argument(help="A source's name or location.")], home: HomeOption = None
) -> None:
    """Withdraw a source. Its tutorials leave the catalog with the next ingest."""
    from core.home import Home
    from core.ledger.sources import list_sources, remove_source
    from core.source import absolute_location

    ledger = Home(home).ledger
    sources = list_sources(ledger)
    if name.lower() not in {source.name.lower() for source in sources}:
        name = next((source.name for source in sources if source.location == absolute_location(name)), name)
    remove_source(ledger, name)
    print(f"Removed {name}. `stepwise ingest` withdraws its tutorials.")
