"""What a chat tool is."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from core.catalog.reader import Catalog
from core.ledger.columns import now
from core.ledger.questions import Lookup
from core.models.chat import ToolSpec
from core.settings import ChatSettings
from serving.auth.user import User
from serving.services import Services


@dataclass(frozen=True)
class ToolContext:
    """One chat request. The user comes from the login, never from a tool's arguments."""

    services: Services
    catalog: Catalog
    settings: ChatSettings
    user: User
    request_id: str
    page_kind: str
    open_tutorial: str | None
    started_at: datetime = field(default_factory=now)
    # Written to the ledger together, once the reply is out.
    lookups: list[Lookup] = field(default_factory=list)


@dataclass(frozen=True)
class ToolResult:
    """`value` goes to the model as JSON; `frame`, if any, goes to the browser."""

    value: object
    frame: Mapping[str, Any] | None = None


@dataclass(frozen=True)
class Tool:
    spec: ToolSpec
    is_offered: Callable[[ToolContext], bool]
    run: Callable[[ToolContext, Mapping[str, Any]], Awaitable[ToolResult]]
