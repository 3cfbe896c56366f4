"""Running SQL that the product did not write.

It gets a process of its own, because DuckDB can neither interrupt nor meter every function.
"""

import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from core.errors import StepwiseError

TIME_LIMIT_SECONDS = 30.0
# In a schema of its own, so that SHOW TABLES does not list it.
RESULT_TABLE = "answer.query_result"


class QueryFailed(StepwiseError):
    pass


@contextmanager
def query_result(
    warehouse: Path, sql: str, seconds: float = TIME_LIMIT_SECONDS, scratch: Path | None = None
) -> Iterator[Path]:
    """Yield a scratch database whose RESULT_TABLE holds the rows of one SELECT over `warehouse`."""
    with tempfile.TemporaryDirectory(prefix="stepwise-", dir=scratch) as folder:
        result, program = Path(folder, "result.duckdb"), Path(__file__).with_name("confined.py")
        finished = subprocess.run(
            [sys.executable, "-P", program, warehouse, result, RESULT_TABLE, str(seconds)],
            input=sql.encode(errors="replace"),
            capture_output=True,
        )
        if finished.returncode == -signal.SIGALRM:
            raise QueryFailed(f"The query was stopped after {seconds:g} seconds.")
        if finished.returncode:
            reason = finished.stderr.decode(errors="replace").strip()
            raise QueryFailed(
                reason if finished.returncode == 1 else "The query ran out of memory or crashed."
            )
        yield result
