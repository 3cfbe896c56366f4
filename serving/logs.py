"""Logs that hold neither secrets nor what users wrote."""

import logging
import traceback
from collections.abc import Iterator
from typing import Any

from core.errors import StepwiseError

# Their messages name code or files. Any other exception may quote the text that caused it.
_SAFE_TO_QUOTE = (StepwiseError, AttributeError, ImportError, NameError, OSError)


class Formatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        record.exc_text = None  # Another handler may have left the full text there.
        return super().format(record)

    def formatException(self, ei: Any) -> str:
        return "".join(_describe(ei[1], set())).rstrip()


def _describe(error: BaseException | None, seen: set[int]) -> Iterator[str]:
    if error is None or id(error) in seen:
        return
    seen.add(id(error))
    yield from _describe(error.__cause__ or error.__context__, seen)
    yield "Traceback (most recent call last):\n"
    yield from traceback.format_tb(error.__traceback__)
    yield type(error).__qualname__ + (f": {error}\n" if isinstance(error, _SAFE_TO_QUOTE) else "\n")
    for member in error.exceptions if isinstance(error, BaseExceptionGroup) else ():
        yield from _describe(member, seen)


def _without_query(record: logging.LogRecord) -> bool:
    """A query can hold an authorization code, or what someone searched for."""
    if isinstance(record.args, tuple):
        record.args = tuple(part.partition("?")[0] if isinstance(part, str) else part for part in record.args)
    return True


def configure_logs() -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(Formatter("%(asctime)s %(levelname)s %(message)s", "%Y-%m-%d %H:%M:%S"))
    # Libraries stay at warnings: below that, HTTP clients log the addresses they call.
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    for name in ("core", "serving", "uvicorn.access"):
        logging.getLogger(name).setLevel(logging.INFO)
    logging.getLogger("uvicorn.access").addFilter(_without_query)
