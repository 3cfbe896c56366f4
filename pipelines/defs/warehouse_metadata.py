"""What the Dagster UI shows of the warehouse."""

from collections.abc import Mapping
from typing import Any

import dagster as dg

from core.sql import quoted
from core.warehouse.reader import Warehouse
from pipelines.defs import previews
from pipelines.defs.previews import PREVIEW_ROWS
from pipelines.warehouse.checks import Check
from pipelines.warehouse.saved import SavedQuery

SHOWN_FINDINGS = 5
LONGEST_CELL = 200

_COLUMNS = (
    "SELECT column_name, data_type, comment FROM duckdb_columns() WHERE table_name = ? AND NOT internal"
)


def table_metadata(warehouse: Warehouse, table: str, rows_read: Mapping[str, int]) -> dict[str, Any]:
    columns = [dg.TableColumn(*column.values()) for column in warehouse.records(_COLUMNS, table)]
    return {
        "dagster/row_count": warehouse.row_count(table),
        "dagster/column_schema": dg.TableSchema(columns),
        **({"rows read from the ledger": rows_read[table]} if table in rows_read else {}),
    }


def query_metadata(warehouse: Warehouse, query: SavedQuery) -> dict[str, Any]:
    assert query.table
    table = quoted(query.table)
    as_text = f"SELECT left(COLUMNS(*)::VARCHAR, {LONGEST_CELL}) AS '\\0' FROM {table} LIMIT {PREVIEW_ROWS}"
    # Dagster keeps its history, so a hash shown there would outlive its user's erasure.
    preview = warehouse.connection.sql(as_text).df().drop(columns="user_hash", errors="ignore").fillna("NULL")
    columns = {column.lower() for column in preview.columns}
    totals = {
        column: warehouse.value(
            f"SELECT coalesce(fsum(try_cast({quoted(column)} AS DOUBLE)), 0) FROM {table}"
        )
        for column in query.totals
        if column.lower() in columns
    }
    return {
        **table_metadata(warehouse, query.table, {}),
        **{f"total {column}": round(total, 10) for column, total in totals.items()},
        "preview": previews.table(list(preview.columns), preview.itertuples(index=False)),
    }


def check_result(warehouse: Warehouse, check: Check, asset: dg.AssetKey) -> dg.AssetCheckResult:
    found = warehouse.records(check.sql)
    return dg.AssetCheckResult(
        asset_key=asset,
        check_name=check.name,
        passed=not found,
        severity=dg.AssetCheckSeverity.ERROR if check.fatal else dg.AssetCheckSeverity.WARN,
        description=" ".join(check.finding.format_map(row) for row in found[:SHOWN_FINDINGS]) or None,
        metadata={"findings": previews.table(list(found[0]), [list(row.values()) for row in found])}
        if found
        else None,
    )
