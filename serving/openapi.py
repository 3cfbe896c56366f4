"""The OpenAPI description of what FastAPI cannot see for itself."""

from typing import Any

import msgspec
from fastapi import FastAPI
from pydantic import BaseModel

_REFUSAL = {
    "description": "A refusal. `error` names the reason.",
    "content": {
        "application/json": {"schema": {"type": "object", "properties": {"error": {}}, "required": ["error"]}}
    },
}


def json_body(model: Any) -> dict[str, Any]:
    """`openapi_extra` for a route that parses its own body, given as a msgspec or pydantic type."""
    schema = _schema(model)
    return {"requestBody": {"required": True, "content": {"application/json": {"schema": schema}}}}


def describe(app: FastAPI) -> dict[str, Any]:
    """FastAPI's description, with this API's refusals in place of the 422 that it never sends."""
    description = app.openapi()
    for operations in description["paths"].values():
        for operation in operations.values():
            operation["responses"].pop("422", None)
            operation["responses"] |= {"4XX": _REFUSAL, "5XX": _REFUSAL}
    for unused in ("HTTPValidationError", "ValidationError"):
        description.get("components", {}).get("schemas", {}).pop(unused, None)
    return description


def _schema(model: Any) -> dict[str, Any]:
    is_pydantic = isinstance(model, type) and issubclass(model, BaseModel)
    schema = model.model_json_schema() if is_pydantic else msgspec.json.schema(model)
    inlined: dict[str, Any] = _inline(schema, schema.pop("$defs", {}))
    return inlined


def _inline(node: Any, definitions: dict[str, Any]) -> Any:
    """A schema's own references would not resolve inside the larger document."""
    if isinstance(node, list):
        return [_inline(item, definitions) for item in node]
    if not isinstance(node, dict):
        return node
    if "$ref" in node:
        return _inline(definitions[node["$ref"].rpartition("/")[2]], definitions)
    return {name: _inline(value, definitions) for name, value in node.items()}
