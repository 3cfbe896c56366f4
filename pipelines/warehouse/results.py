"""Running saved queries, each into a table of the draft."""

from collections.abc import Iterator, Sequence

import duckdb

from core.sql import literal, quoted
from core.warehouse.reader import Connection
from core.warehouse.sandbox import RESULT_TABLE, TIME_LIMIT_SECONDS, QueryFailed, query_result
from pipelines.warehouse.draft import Draft
from pipelines.warehouse.saved import SavedQuery

MOST_RESULT_BYTES = 256 << 20


def run_saved_queries(draft: Draft, queries: Sequence[SavedQuery], *, keep_others: bool) -> dict[str, str]:
    """Return why each query failed, by its name on disk. A failed query leaves no stale table."""
    with draft.open() as connection:
        connection.begin()
        _forget(connection, queries if keep_others else None)
        for query in queries:
            if query.built_in:
                _store(connection, query, query.sql)
        connection.commit()
    errors = {}
    for query in _inputs_first([query for query in queries if not query.built_in]):
        try:
            _run_confined(draft, query)
        except QueryFailed as error:
            errors[query.file] = str(error)
            with draft.open() as connection:
                _list(connection, query, str(error))
    return errors


def _forget(connection: Connection, only: Sequence[SavedQuery] | None) -> None:
    chosen = {query.table or query.file for query in only or ()}
    for table, file in connection.execute("SELECT table_name, file FROM saved_queries").fetchall():
        if only is None or (table or file) in chosen:
            connection.execute(
                "DELETE FROM saved_queries WHERE coalesce(table_name, file) = ?", [table or file]
            )
            if table:
                connection.execute(f"DROP TABLE IF EXISTS {quoted(table)}")


def _inputs_first(queries: list[SavedQuery]) -> Iterator[SavedQuery]:
    while queries:
        waiting = {query.table for query in queries}
        # In a cycle none is ready, and the first fails for want of its table.
        ready = [query for query in queries if not query.reads & waiting] or queries[:1]
        yield from ready
        queries = [query for query in queries if query not in ready]


def _run_confined(draft: Draft, query: SavedQuery) -> None:
    if query.fault:
        raise QueryFailed(query.fault)
    with query_result(draft.path, query.sql, TIME_LIMIT_SECONDS, draft.folder) as result:
        if result.stat().st_size > MOST_RESULT_BYTES:
            raise QueryFailed(f"Its result is larger than {MOST_RESULT_BYTES >> 20} MB.")
        with draft.open() as connection:
            connection.execute(f"ATTACH {literal(result)} AS result (READ_ONLY)")
            try:
                _store(connection, query, f"FROM result.{RESULT_TABLE}")
            except duckdb.OutOfMemoryException as error:
                raise QueryFailed("Its result has values that are too large to store.") from error


def _store(connection: Connection, query: SavedQuery, select: str) -> None:
    assert query.table
    table = quoted(query.table)
    connection.execute(f"CREATE TABLE {table} AS {select}")
    comments = [f"COMMENT ON TABLE {table} IS {literal(query.description)}"] + [
        f"COMMENT ON COLUMN {table}.{quoted(column)} IS {literal(query.column_comment(column))}"
        for column in connection.sql(f"FROM {table}").columns
    ]
    connection.execute(";".join(comments))
    _list(connection, query, None)


def _list(connection: Connection, query: SavedQuery, error: str | None) -> None:
    row = [query.table, query.file, query.name, query.description, query.sql, "shared-admins", error]
    connection.execute("INSERT INTO saved_queries VALUES (?, ?, ?, ?, ?, ?, ?)", row)
