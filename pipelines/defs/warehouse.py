"""The warehouse's tables and saved queries as assets, and the hourly job that refreshes them."""

import re
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import dagster as dg

from core.home import Home
from core.warehouse.reader import open_warehouse
from pipelines.defs.failures import failure_reason
from pipelines.defs.resources import CATALOG, plain_failures
from pipelines.defs.warehouse_metadata import check_result, query_metadata, table_metadata
from pipelines.launch import run_job
from pipelines.warehouse.checks import CHECKS
from pipelines.warehouse.ledger_copy import COPIED
from pipelines.warehouse.refresh import refresh
from pipelines.warehouse.saved import BASE_TABLES, SavedQuery, find_saved_queries

WAREHOUSE_JOB = "refresh_warehouse"
LOADED_TABLES = ("tutorials", *(copied.table for copied in COPIED))

_INPUTS = {"tutorials": [CATALOG], "submissions": [dg.AssetKey(["warehouse", "model_calls"])]}


def _table_key(table: str) -> dg.AssetKey:
    return dg.AssetKey(["warehouse", table])


def _query_key(query: SavedQuery) -> dg.AssetKey:
    if query.table:
        return _table_key(query.table)
    name = re.sub(r"[^A-Za-z0-9]+", "_", query.file)
    return dg.AssetKey(["warehouse", "misnamed", f"{name}_{zlib.crc32(query.file.encode()):08x}"])


def _specs(queries: Sequence[SavedQuery]) -> Iterator[dg.AssetSpec]:
    for table in LOADED_TABLES:
        yield dg.AssetSpec(
            _table_key(table),
            description=BASE_TABLES[table],
            deps=_INPUTS.get(table, []),
            group_name="warehouse",
            kinds={"duckdb"},
            skippable=True,
        )
    # Lineage leaves out the team's tables, since a cycle among them would break every definition.
    built_in = {*LOADED_TABLES, *(query.table for query in queries if query.built_in)}
    for query in queries:
        yield dg.AssetSpec(
            _query_key(query),
            description=query.fault or f"{query.description}\n\n```sql\n{query.sql}\n```",
            deps=[_table_key(table) for table in sorted(query.reads) if table in built_in],
            metadata={"name": query.name, "visibility": "shared-admins"},
            group_name="saved_queries" if query.built_in else "team_queries",
            kinds={"sql", "duckdb"},
            skippable=True,
        )


def warehouse_assets(queries: Sequence[SavedQuery]) -> dg.AssetsDefinition:
    """They share one step because they share one file: none is materialised until it is published."""

    @dg.multi_asset(
        specs=list(_specs(queries)),
        check_specs=[
            dg.AssetCheckSpec(c.name, asset=_table_key(c.table), description=c.description, blocking=c.fatal)
            for c in CHECKS
        ],
        can_subset=True,
    )
    def warehouse(context: dg.AssetExecutionContext, home: dg.ResourceParam[Home]) -> Iterator[Any]:
        tables = [table for table in LOADED_TABLES if _table_key(table) in context.selected_asset_keys]
        chosen = [query for query in queries if _query_key(query) in context.selected_asset_keys]
        checks = {key.name for key in context.selected_asset_check_keys}
        with plain_failures():
            refreshed = refresh(home, queries, None if tables else chosen) if tables or chosen else None
            with open_warehouse(home, refreshed.snapshot if refreshed else None) as published:
                errors = refreshed.errors if refreshed else {}
                failed = [query for query in chosen if not query.built_in and query.file in errors]
                for table in tables:
                    metadata = table_metadata(published, table, refreshed.rows_read if refreshed else {})
                    yield dg.MaterializeResult(asset_key=_table_key(table), metadata=metadata)
                for query in chosen:
                    if query not in failed:
                        metadata = query_metadata(published, query)
                        yield dg.MaterializeResult(asset_key=_query_key(query), metadata=metadata)
                for check in CHECKS:
                    if check.name in checks:
                        yield check_result(published, check, _table_key(check.table))
        if failed:
            reasons = (f"queries/{query.file} failed: {errors[query.file]}" for query in failed)
            raise dg.Failure(" ".join(reasons), allow_retries=False)

    return warehouse


def warehouse_definitions(home: Home) -> dg.Definitions:
    """They need the `home` resource."""
    assets = warehouse_assets(find_saved_queries(home))
    job = dg.define_asset_job(
        WAREHOUSE_JOB,
        [assets],
        description="Load what is new in the ledger, run the saved queries, and publish spend.duckdb.",
        executor_def=dg.in_process_executor,
    )
    schedule = dg.ScheduleDefinition(
        name="hourly_warehouse",
        job=job,
        cron_schedule="5 * * * *",
        default_status=dg.DefaultScheduleStatus.RUNNING,
        description="Keeps the analysts' tables at most an hour behind the ledger.",
    )
    return dg.Definitions(assets=[assets], jobs=[job], schedules=[schedule])


@dataclass(frozen=True)
class Outcome:
    """A run can publish and still have a `failure`, such as a team's broken query."""

    published: bool
    warnings: list[str]
    failure: str | None


def run_refresh(home: Home) -> Outcome:
    definitions = dg.Definitions.merge(warehouse_definitions(home), dg.Definitions(resources={"home": home}))
    result = run_job(home, definitions.resolve_job_def(WAREHOUSE_JOB), {"home": home})
    failed = [check for check in result.get_asset_check_evaluations() if not check.passed]
    reasons = [failure_reason(event) for event in result.get_step_failure_events()]
    return Outcome(
        published=bool(result.get_asset_materialization_events()),
        warnings=[check.description for check in failed if check.description],
        failure=None if result.success else " ".join(reasons) or f"Run {result.run_id} could not start.",
    )
