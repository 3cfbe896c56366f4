"""The code location that Dagster loads. STEPWISE_HOME says which home it serves."""

import dagster as dg

from core.home import Home
from pipelines.defs.failures import run_failed
from pipelines.defs.ingest import ingest_definitions
from pipelines.defs.warehouse import warehouse_definitions

home = Home()
defs = dg.Definitions.merge(
    ingest_definitions(home), warehouse_definitions(home), dg.Definitions(sensors=[run_failed])
)
