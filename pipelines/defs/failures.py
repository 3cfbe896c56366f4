"""Alerting a team to failed runs."""

import dagster as dg

from core.home import Home
from pipelines.alerts import send_alert
from pipelines.defs.resources import ALERTED_TAG


def failure_reason(event: dg.DagsterEvent) -> str:
    """Why a step failed, without the traceback."""
    failure = event.step_failure_data
    if failure.user_failure_data and failure.user_failure_data.description:
        return failure.user_failure_data.description
    error = failure.error and (failure.error.cause or failure.error)
    return " ".join(error.message.split()) if error else f"The step {event.step_key} failed."


@dg.run_failure_sensor(default_status=dg.DefaultSensorStatus.RUNNING)
def run_failed(context: dg.RunFailureSensorContext, home: dg.ResourceParam[Home]) -> None:
    """Tells the alert webhook of each failed run that has not told it itself."""
    run = context.dagster_run
    if ALERTED_TAG not in run.tags:
        reason = " ".join(map(failure_reason, context.get_step_failure_events()))
        text = f"Stepwise: a run of {run.job_name} failed. {reason or context.failure_event.message}"
        send_alert(home, "run_failed", text)
