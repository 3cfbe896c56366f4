"""Request bodies, read only as far as their limit."""

import json
import math
from typing import TypeVar

import msgspec
from fastapi import Request
from starlette.requests import ClientDisconnect

from serving.errors import ApiError

BODY_BYTES = 64 * 1024
MAX_DEPTH = 32

Body = TypeVar("Body")


async def read_json(request: Request, *, limit: int) -> object:
    """413 past `limit` bytes; 400 `invalid_body` if it is malformed or nested too deeply."""
    body = await _read(request, limit)
    try:
        value: object = json.loads(body, parse_float=_finite, parse_constant=_finite)
    except (ValueError, RecursionError):
        raise ApiError(400, "invalid_body") from None
    if _is_too_deep(value):
        raise ApiError(400, "invalid_body")
    return value


def convert(value: object, kind: type[Body], refusal: str = "invalid_body") -> Body:
    try:
        return msgspec.convert(value, kind)
    except (ValueError, OverflowError):
        raise ApiError(400, refusal) from None


async def read_body(request: Request, kind: type[Body], *, limit: int = BODY_BYTES) -> Body:
    return convert(await read_json(request, limit=limit), kind)


async def _read(request: Request, limit: int) -> bytearray:
    too_large = ApiError(413, "payload_too_large", limit=limit)
    if int(request.headers.get("content-length", 0)) > limit:
        raise too_large
    body = bytearray()
    try:
        async for chunk in request.stream():
            body += chunk
            if len(body) > limit:
                raise too_large
    except ClientDisconnect:
        raise ApiError(400, "invalid_body") from None
    return body


def _finite(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise ValueError("JSON has no such number.")
    return number


def _is_too_deep(value: object) -> bool:
    level = [value]
    for _ in range(MAX_DEPTH + 1):
        containers = [item for item in level if isinstance(item, dict | list)]
        if not containers:
            return False
        level = [
            child for each in containers for child in (each.values() if isinstance(each, dict) else each)
        ]
    return True
