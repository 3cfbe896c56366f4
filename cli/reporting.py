"""What the content commands print."""

import sys
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pipelines.ingest.report import Findings, Report

SHOWN_WARNINGS = 5


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def printable(text: object) -> str:
    """Authors' text must not be able to steer a terminal."""
    return "".join(character if character.isprintable() else " " for character in str(text))


@contextmanager
def embedding_progress() -> Iterator[Callable[[int, int], None]]:
    """A bar on standard error, or a line per tenth where that is a log. Silent if nothing is embedded."""
    with ExitStack() as stack:
        shown: list[Callable[[int], object]] = []

        def progress(done: int, total: int) -> None:
            if not shown:
                shown.append(
                    _bar(stack, total) if sys.__stderr__ and sys.__stderr__.isatty() else _lines(total)
                )
            shown[0](done)

        yield progress


def _bar(stack: ExitStack, total: int) -> Callable[[int], object]:
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    bar = stack.enter_context(
        Progress(*columns, console=Console(stderr=True), transient=True, refresh_per_second=2)
    )
    task = bar.add_task("Embedding chunks", total=total)
    return lambda done: bar.update(task, completed=done)


def _lines(total: int) -> Callable[[int], object]:
    printed = {0}

    def show(done: int) -> None:
        if (tenth := 10 * done // total) not in printed:
            printed.add(tenth)
            print(f"Embedded {done:,} of {counted(total, 'chunk')}.", file=sys.stderr)

    return show


def print_findings(findings: "Findings", *, most_warnings: int | None = SHOWN_WARNINGS) -> None:
    errors = [problem for problem in findings.errors_first() if problem.severity == "error"]
    warnings = findings.errors_first()[len(errors) :]
    for problem in errors + warnings[:most_warnings]:
        print(printable(problem))
    if most_warnings and (hidden := len(warnings[most_warnings:])):
        print(f"… and {counted(hidden, 'more warning')}, which `stepwise check SOURCE` lists.")
    examples = {reason: path for path, reason in reversed(findings.skipped.items())}
    for reason, count in Counter(findings.skipped.values()).items():
        print(
            printable(
                f"Skipped {examples[reason]}{f' and {count - 1:,} more' if count > 1 else ''}: {reason}."
            )
        )


def print_report(report: "Report") -> None:
    size = f"{counted(report.tutorials, 'tutorial')} and {counted(report.steps, 'step')}"
    print_findings(report.findings, most_warnings=SHOWN_WARNINGS if report.changed else 0)
    if held_back := report.findings.held_back:
        print(f"Held back by errors, at the last good version if there is one: {', '.join(held_back)}.")
    if report.changed:
        work = f"{report.embedded:,} embedded, {report.reused:,} reused, {report.removed:,} removed"
        print(f"Published catalog {report.version} with {size} ({work}).")
    else:
        print(f"Nothing has changed: catalog {report.version} has {size}.")
