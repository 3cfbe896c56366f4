"""Running a job in this process, against the home's instance, so that it shows in the Dagster UI."""

from collections.abc import Mapping

import dagster as dg

from core.home import Home
from pipelines.instance import open_instance

INITIATOR_TAG = "stepwise/initiator"


def run_job(home: Home, job: dg.JobDefinition, resources: Mapping[str, object]) -> dg.ExecuteInProcessResult:
    with open_instance(home) as instance:
        return job.execute_in_process(
            instance=instance,
            resources=resources,
            raise_on_error=False,
            tags={INITIATOR_TAG: "command line"},
            run_config={"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}},
        )
