"""The code location that Dagster loads. STEPWISE_HOME says which home it serves."""

import dagster as dg

from core.home import Home
from pipelines.defs.ingest import ingest_definitions

home = Home()
defs = dg.Definitions.merge(ingest_definitions(home))
