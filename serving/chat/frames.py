"""The events of a chat stream."""

import re
from collections.abc import Mapping
from typing import Any

import msgspec

# JSON leaves these as they are, but some readers of a stream take them for the end of a line.
_LINE_BREAKS = re.compile("[\x85\u2028\u2029]")


def encode(event: Mapping[str, Any]) -> bytes:
    line = msgspec.json.encode(event)
    if not line.isascii():
        line = _LINE_BREAKS.sub(lambda found: f"\\u{ord(found[0]):04x}", line.decode()).encode()
    return b"data: " + line + b"\n\n"


def delta(content: str) -> bytes:
    return encode({"type": "delta", "content": content})


DONE = encode({"type": "done"})
FAILED = encode({"type": "error", "retryable": True})
MISCONFIGURED = encode({"type": "error", "retryable": False})
FILTERED = encode({"type": "error", "retryable": False, "reason": "content_filter"})
