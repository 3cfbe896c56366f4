"""`stepwise report` and `stepwise sql`."""

import sys
from collections.abc import Iterator
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

import typer

from cli.options import HomeOption, JsonOption, print_json
from cli.reporting import counted, printable
from core.errors import StepwiseError

if TYPE_CHECKING:
    from pathlib import Path

    from core.home import Home

commands = typer.Typer()

TABLE_ROWS = 1_000


class Format(StrEnum):
    table = "table"
    csv = "csv"
    json = "json"


@commands.command()
def report(
    days: Annotated[int, typer.Option(min=1, max=3660, help="How many days to show, today included.")] = 30,
    home: HomeOption = None,
    as_json: JsonOption = False,
) -> None:
    """Refresh the warehouse from the ledger, and print what the models cost."""
    from cli.spend_report import print_spend
    from core.warehouse.reader import EXPORT_NAME, open_warehouse
    from core.warehouse.spend import spend_overview

    deployment = _existing(home)
    failure = _refresh(deployment)
    with open_warehouse(deployment) as warehouse:
        overview = spend_overview(warehouse, days)
    if as_json:
        print_json(overview)
    else:
        print_spend(overview)
        print(f"Every table is in {deployment.path / EXPORT_NAME}; try `stepwise sql 'SHOW TABLES'`.")
    if failure:
        raise StepwiseError(printable(failure))


@commands.command()
def sql(
    query: Annotated[str, typer.Argument(help="One SELECT statement, or - to read it from standard input.")],
    output: Annotated[Format, typer.Option("--format", case_sensitive=False)] = Format.table,
    as_csv: Annotated[bool, typer.Option("--csv", help="Short for --format csv.")] = False,
    timeout: Annotated[float, typer.Option(min=1, max=86_400, help="Seconds that the query may take.")] = 30,
    home: HomeOption = None,
    as_json: JsonOption = False,
) -> None:
    """Run read-only SQL on the warehouse as of its last refresh."""
    from core.warehouse.reader import NoWarehouse, warehouse_file
    from core.warehouse.sandbox import QueryFailed, query_result

    deployment = _existing(home)
    try:
        path = warehouse_file(deployment)
    except NoWarehouse:
        print("Building the warehouse from the ledger.", file=sys.stderr)
        _refresh(deployment)
        path = warehouse_file(deployment)
    text = sys.stdin.buffer.read().decode("utf-8-sig", "replace") if query == "-" else query
    try:
        with query_result(path, text, timeout) as result:
            _print_result(result, Format.json if as_json else Format.csv if as_csv else output)
    except QueryFailed as error:
        raise StepwiseError(printable(error)) from error


def _existing(path: "Path | None") -> "Home":
    """A mistyped home must not pass for one that has spent nothing."""
    from core.home import Home

    home = Home(path)
    if not (home.config.ledger_url or home.ledger_file.exists()):
        raise StepwiseError(
            f"There is no ledger in {home.path}; check --home, or run `stepwise ingest` first."
        )
    return home


def _refresh(home: "Home") -> str | None:
    """Raise if nothing was published; otherwise return what failed, if anything did."""
    from pipelines.defs.warehouse import run_refresh

    outcome = run_refresh(home)
    if not outcome.published:
        raise StepwiseError(printable(outcome.failure))
    for warning in outcome.warnings:
        print(f"Warning: {printable(warning)}", file=sys.stderr)
    return outcome.failure


def _print_result(result: "Path", output: Format) -> None:
    from itertools import islice

    import duckdb

    from cli.tables import print_csv, print_json_rows, print_table
    from core.warehouse.reader import plain
    from core.warehouse.sandbox import RESULT_TABLE

    with duckdb.connect(result, read_only=True) as connection:
        count = len(connection.table(RESULT_TABLE))
        connection.execute(f"SET TimeZone = 'UTC'; FROM {RESULT_TABLE}")
        header = [column[0] for column in connection.description]

        def rows() -> Iterator[list[object]]:
            while batch := connection.fetchmany(TABLE_ROWS):
                yield from ([plain(cell) for cell in row] for row in batch)

        if output is not Format.table:
            (print_csv if output is Format.csv else print_json_rows)(header, rows())
            return
        shown = list(islice(rows(), TABLE_ROWS))
    numeric = {at for row in shown for at, cell in enumerate(row) if type(cell) in (int, float)}
    print_table(header, shown, right=numeric)
    more = (
        f"; these are the first {TABLE_ROWS:,}, and --csv or --json gives all" if count > TABLE_ROWS else ""
    )
    print(f"\n{counted(count, 'row')}{more}.")
