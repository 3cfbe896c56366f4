"""Refusals, as the JSON that clients expect."""

from collections.abc import Mapping


class ApiError(Exception):
    """Answered as `{"error": error, **fields}`."""

    def __init__(
        self, status: int, error: object, *, headers: Mapping[str, str] | None = None, **fields: object
    ) -> None:
        self.status = status
        self.body = {"error": error, **fields}
        self.headers = headers
