"""What assets are given: the home, and one run's turn at writing the catalog."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

import dagster as dg

from core.errors import StepwiseError
from core.home import Home
from core.ledger.runs import finish_run, last_run, start_run
from pipelines.alerts import send_alert
from pipelines.ingest.build import Build
from pipelines.ingest.report import Report
from pipelines.launch import INITIATOR_TAG

INGEST_JOB = "ingest"
CATALOG = dg.AssetKey("catalog")
ALERTED_TAG = "stepwise/alerted"


class Ingest:
    """A build, and what has become of it."""

    def __init__(self, build: Build) -> None:
        self.build = build
        self.report: Report | None = None
        self.error: str | None = None

    @contextmanager
    def stage(self) -> Iterator[Build]:
        try:
            with plain_failures():
                yield self.build
        except Exception as error:
            self.error = self.error or str(error)
            raise

    @property
    def failure(self) -> str | None:
        if self.error or not self.report:
            return self.error or "The run stopped before it published."
        return " ".join(self.report.findings.failures) or None


@contextmanager
def plain_failures() -> Iterator[None]:
    """Show an expected failure as its one sentence in the UI."""
    try:
        yield
    except (StepwiseError, OSError) as error:
        raise dg.Failure(str(error), allow_retries=False) from None


def ingest_resource(home: Home, begin: Callable[[], Ingest] | None = None) -> dg.ResourceDefinition:
    """Holds the ingest lock for a whole run, whether it comes from the UI, a schedule or a terminal."""

    @dg.resource(description="Lets one run at a time write the catalog, and records its outcome.")
    def ingest(context: dg.InitResourceContext) -> Iterator[Ingest]:
        run, instance = context.run, context.instance
        assert run and instance
        with home.ledger.exclusive("ingest"):
            started = begin() if begin else Ingest(Build(home, _logged_progress(context)))
            if not _publishes(run):
                yield started
                return
            _fail_killed_run(home, instance)
            number = start_run(home.ledger, _initiator(run), run.run_id)
            try:
                yield started
            finally:
                _alert(home, started)
                instance.add_run_tags(run.run_id, {ALERTED_TAG: "true"})
                finish_run(home.ledger, number, started.failure)

    return ingest


def _publishes(run: dg.DagsterRun) -> bool:
    if run.step_keys_to_execute:
        return CATALOG.to_python_identifier() in run.step_keys_to_execute
    if run.asset_selection or run.asset_check_selection:
        return CATALOG in (run.asset_selection or ())
    return run.job_name == INGEST_JOB


def _initiator(run: dg.DagsterRun) -> str:
    tags = (INITIATOR_TAG, "dagster/schedule_name", "dagster/sensor_name")
    return next((run.tags[tag] for tag in tags if tag in run.tags), "Dagster UI")


def _fail_killed_run(home: Home, instance: dg.DagsterInstance) -> None:
    """Dagster cannot see that a run in a terminal was killed, and would count it as active for ever."""
    last = last_run(home.ledger)
    killed = last and last.status == "running" and instance.get_run_by_id(last.dagster_run_id or "")
    if killed and not killed.is_finished:
        instance.report_run_failed(killed, "The process was killed.")


def _logged_progress(context: dg.InitResourceContext) -> Callable[[int, int], None]:
    logged = set()

    def progress(done: int, total: int) -> None:
        if context.log and (tenth := 10 * done // total) not in logged:
            logged.add(tenth)
            context.log.info(f"Embedded {done:,} of {total:,} chunks.")

    return progress


def _alert(home: Home, ingest: Ingest) -> None:
    if ingest.failure:
        send_alert(home, "run_failed", f"Stepwise: the ingest failed. {ingest.failure}")
    receipt, findings = ingest.build.state.receipt, ingest.build.findings
    known = set(receipt.report.findings.problems if receipt else ())
    errors = [
        problem for problem in findings.problems if problem.severity == "error" and problem not in known
    ]
    if ingest.report and errors:
        lines = "\n".join(map(str, errors[:10]))
        send_alert(
            home, "held_back", f"Stepwise: content was held back by {len(errors)} new errors.\n{lines}"
        )
