"""Deployment configuration: `stepwise.toml` in the home, overridden by `STEPWISE_*` variables.

Every command reads it, so it is built on msgspec, which imports in a fifth of pydantic's time.
"""

import os
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal, get_origin

import msgspec

from core.config.pricing import Pricing
from core.config.provider import Provider
from core.config.section import Section
from core.config.signin import SignIn
from core.errors import StepwiseError


class Config(Section, frozen=True):
    site_title: str = "Stepwise"
    assistant_name: str = "Joule"
    subject: str = "the tutorials in this catalog"
    access: Literal["public", "private", "guests"] = "public"
    answers: Literal["browser", "server"] = "browser"
    public_url: str | None = None
    allowed_origins: tuple[str, ...] = ()
    tutorial_url: str = "/tutorials/{slug}/"
    environment: str = "local"
    ledger_url: str | None = None
    storage_url: str | None = None
    dagster_url: str | None = None
    alert_url: str | None = None
    signin: SignIn = SignIn()
    provider: Provider = Provider()
    pricing: Pricing = Pricing()


def load_config(path: Path) -> Config:
    try:
        values = tomllib.loads(path.read_text("utf-8-sig")) if path.exists() else {}
        _apply_environment(values)
        return msgspec.convert(values, Config, strict=False)
    except (ValueError, TypeError) as error:
        reason = str(error).replace("`$.", "`")
        raise StepwiseError(f"The configuration ({path} and STEPWISE_*) is invalid: {reason}.") from error


def options(section: type[Section] = Config, *parents: str) -> Iterator[tuple[tuple[str, ...], Any]]:
    """Each option's path, such as `("signin", "issuer")`, with its type."""
    for field in msgspec.structs.fields(section):
        if isinstance(field.default, Section):
            yield from options(type(field.default), *parents, field.name)
        else:
            yield (*parents, field.name), field.type


def _apply_environment(values: dict[str, Any]) -> None:
    for path, kind in options():
        text = os.environ.get("_".join(("stepwise", *path)).upper(), "").strip()
        if not text:
            continue
        table = values
        for section in path[:-1]:
            table = table.setdefault(section, {})
        if get_origin(kind) is tuple:
            table[path[-1]] = [item.strip() for item in text.split(",") if item.strip()]
        else:
            table[path[-1]] = msgspec.json.decode(text) if get_origin(kind) is dict else text
