import json
from typing import Any

import msgspec
from fastapi.responses import JSONResponse


class Json(JSONResponse):
    """Also takes msgspec records and times."""

    def render(self, content: Any) -> bytes:
        try:
            return msgspec.json.encode(content)
        except UnicodeEncodeError:  # A lone surrogate has no UTF-8 form, but JSON can escape it.
            return json.dumps(msgspec.to_builtins(content), separators=(",", ":")).encode()
