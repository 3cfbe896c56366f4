"""Assembles the commands, and turns failures into one plain sentence."""

import gc
import os
import sys

import typer

from cli import (
    content,
    doctor,
    eval_grading,
    eval_retrieval,
    eval_tools,
    ledger,
    pages,
    search,
    server,
    settings,
    sources,
    warehouse,
)
from core.errors import StepwiseError

app = typer.Typer(
    help="A cited assistant and a discreet grader for your tutorials.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for module in (server, content, pages, search, warehouse, doctor):
    app.add_typer(module.commands)
app.add_typer(sources.commands, name="sources", help="Add, list or withdraw sources.")
app.add_typer(settings.commands, name="settings", help="Show or change the assistant's settings.")
app.add_typer(ledger.commands, name="ledger", help="Back up the ledger, or move it to PostgreSQL.")

evaluations = typer.Typer(help="Score the configured models on labelled cases.", no_args_is_help=True)
for module in (eval_retrieval, eval_grading, eval_tools):
    evaluations.add_typer(module.commands)
app.add_typer(evaluations, name="eval")


def main() -> None:
    # Every matrix here is small, and idle BLAS threads spin on the cores that the model needs.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Importing Dagster or pandas makes a million lasting objects, which the default scans over and over.
    gc.set_threshold(50_000, 10, 10)
    try:
        app()
    except Exception as error:
        if os.environ.get("STEPWISE_DEBUG"):
            raise
        if isinstance(error, StepwiseError | OSError):
            sys.exit(f"Error: {error}")
        reason = str(error).strip().partition("\n")[0].rstrip(".")
        sys.exit(f"Error: {type(error).__name__}: {reason} (STEPWISE_DEBUG=1 shows where).")
    finally:
        # Nor are they worth a last scan on the way out.
        gc.freeze()
