"""The program behind `sandbox.query_result`: SQL on standard input, a reason to fail on standard error."""

import resource
import signal
import sys

import duckdb

MOST_MEMORY = 3 << 30
MOST_FILE_BYTES = 2 << 30
LONGEST_REASON = 400


def locked_down(warehouse: str, result: str) -> duckdb.DuckDBPyConnection:
    connection = duckdb.connect(
        result,
        config={
            "autoinstall_known_extensions": False,
            "autoload_known_extensions": False,
            "python_enable_replacements": False,
            "memory_limit": "1GB",
            "max_temp_directory_size": "2GB",
            "threads": 2,
        },
    )
    connection.execute(f"""
        ATTACH '{warehouse.replace("'", "''")}' AS warehouse (READ_ONLY);
        CREATE SCHEMA answer;
        SET search_path = 'result.main,warehouse.main';
        SET TimeZone = 'UTC';
        SET enable_progress_bar = false;
        SET enable_external_access = false;
        SET lock_configuration = true;
    """)
    return connection


def run(warehouse: str, result: str, table: str, sql: str) -> None:
    with locked_down(warehouse, result) as connection:
        # PIVOT brings along statements of DuckDB's own making, which have no text.
        statements = connection.extract_statements(sql)
        written = [statement for statement in statements[:-1] if statement.query] + statements[-1:]
        if [statement.type for statement in written] != [duckdb.StatementType.SELECT]:
            sys.exit("The query must be exactly one SELECT statement.")
        connection.sql(sql).create(table)


def main(warehouse: str, result: str, table: str, seconds: str) -> None:
    # Unhandled, the signal ends the process whatever it is doing, and even if its parent has gone.
    signal.setitimer(signal.ITIMER_REAL, float(seconds))
    for kind, most in ((resource.RLIMIT_DATA, MOST_MEMORY), (resource.RLIMIT_FSIZE, MOST_FILE_BYTES)):
        limits = resource.getrlimit(kind)
        if limits[0] == resource.RLIM_INFINITY:
            resource.setrlimit(kind, (most, limits[1]))
    try:
        run(warehouse, result, table, sys.stdin.buffer.read().decode())
    except duckdb.PermissionException:
        sys.exit("A query can read the warehouse's tables, but no files or addresses.")
    except (duckdb.OutOfMemoryException, MemoryError):
        sys.exit("The query needs more memory than the 1 GB that it may use.")
    except duckdb.Error as error:
        reason = " ".join(str(error).partition("\n\n")[0].split())
        sys.exit(reason[:LONGEST_REASON])


if __name__ == "__main__":
    main(*sys.argv[1:])
