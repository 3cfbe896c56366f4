"""The ingest and cleanup jobs, and what starts them. Everything is on by default."""

import dagster as dg

from core.errors import StepwiseError
from core.home import Home
from core.ledger.runs import newest_request
from pipelines.defs import catalog, checks, content, graph
from pipelines.defs.resources import INGEST_JOB, Ingest, ingest_resource
from pipelines.ingest.build import Build
from pipelines.ingest.freshness import current_fingerprint, is_whole, read_state
from pipelines.ingest.report import Report
from pipelines.ingest.vectors import Progress
from pipelines.launch import INITIATOR_TAG, run_job

_WAITING = [dg.DagsterRunStatus.QUEUED, dg.DagsterRunStatus.STARTING]

ingest_job = dg.define_asset_job(
    INGEST_JOB,
    dg.AssetSelection.assets(catalog.catalog).upstream(),
    description="Fetch, parse and embed what has changed, and publish a catalog.",
)
cleanup_job = dg.define_asset_job("clean_up", [catalog.orphan_cleanup], description="Drop what nothing uses.")

reconcile = dg.ScheduleDefinition(
    name="reconcile",
    job=ingest_job,
    cron_schedule="17 * * * *",
    default_status=dg.DefaultScheduleStatus.RUNNING,
    description="Compares every step's contentHash with the catalog, and refreshes the learning graph.",
)
clean_orphans = dg.ScheduleDefinition(
    name="clean_orphans",
    job=cleanup_job,
    cron_schedule="30 3 * * *",
    default_status=dg.DefaultScheduleStatus.RUNNING,
    description="Rebuilds the catalog without orphaned vectors.",
)


@dg.sensor(job=ingest_job, minimum_interval_seconds=30, default_status=dg.DefaultSensorStatus.RUNNING)
def sources_changed(
    context: dg.SensorEvaluationContext, home: dg.ResourceParam[Home]
) -> dg.RunRequest | dg.SkipReason:
    """Starts a run when a source, the configuration or the embedding model has changed."""
    home = Home(home.path)  # With the configuration as it is now.
    state = read_state(home)
    if not (state.sources or state.snapshot):
        return dg.SkipReason("There are no sources yet.")
    wanted = current_fingerprint(home, state)
    if (
        state.snapshot
        and state.receipt
        and wanted == state.receipt.fingerprint
        and is_whole(home, state.snapshot)
    ):
        return dg.SkipReason("Nothing has changed.")
    # The key stops a run that fails from being started over and over; the hourly one tries again.
    key = (
        f"{state.snapshot and state.snapshot.version} {state.receipt and state.receipt.fingerprint} {wanted}"
    )
    return _unless_waiting(context, dg.RunRequest(run_key=key))


@dg.sensor(job=ingest_job, minimum_interval_seconds=5, default_status=dg.DefaultSensorStatus.RUNNING)
def run_requested(
    context: dg.SensorEvaluationContext, home: dg.ResourceParam[Home]
) -> dg.RunRequest | dg.SkipReason:
    """Starts one run for all waiting requests from POST /content/publish and from seeding."""
    if not (request := newest_request(home.ledger)):
        return dg.SkipReason("No run has been requested.")
    initiator, moment = request
    return _unless_waiting(
        context, dg.RunRequest(run_key=moment.isoformat(), tags={INITIATOR_TAG: initiator})
    )


def _unless_waiting(
    context: dg.SensorEvaluationContext, request: dg.RunRequest
) -> dg.RunRequest | dg.SkipReason:
    if context.instance.get_runs_count(dg.RunsFilter(job_name=INGEST_JOB, statuses=_WAITING)):
        return dg.SkipReason("A run that will see this is about to start.")
    return request


def ingest_definitions(home: Home) -> dg.Definitions:
    return dg.Definitions(
        assets=dg.load_assets_from_modules([content, graph, catalog]),
        asset_checks=[checks.catalog_checks],
        jobs=[ingest_job, cleanup_job],
        schedules=[reconcile, clean_orphans],
        sensors=[sources_changed, run_requested],
        resources={"home": dg.ResourceDefinition.hardcoded_resource(home), "ingest": ingest_resource(home)},
        executor=dg.in_process_executor,
    )


def run_ingest(home: Home, progress: Progress, *, show_qa: bool = False) -> Report:
    """Run the job here. A report with failures means that the other sources were published."""
    begun: list[Ingest] = []

    def begin() -> Ingest:
        begun.append(Ingest(Build(home, progress, show_qa=show_qa)))
        return begun[0]

    job = ingest_definitions(home).resolve_job_def(INGEST_JOB)
    result = run_job(home, job, {"ingest": ingest_resource(home, begin)})
    if begun and begun[0].report and not begun[0].error:
        return begun[0].report
    raise StepwiseError(
        begun[0].failure if begun else f"Run {result.run_id} could not start; see the Dagster UI."
    )
