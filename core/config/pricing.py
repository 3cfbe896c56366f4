from datetime import date
from typing import Annotated

from msgspec import Meta, field

from core.config.section import Section

Dollars = Annotated[float, Meta(ge=0, le=1_000_000)]


class Price(Section, frozen=True):
    """Dollars per million tokens. Cached tokens cost as much as any other input unless told otherwise."""

    input: Dollars
    output: Dollars
    cached_input: Dollars | None = None
    cache_write: Dollars | None = None
    since: date = date.min


class Pricing(Section, frozen=True):
    """What models cost, where the list prices of genai-prices do not apply; see docs/analytics.md."""

    aliases: dict[str, str] = field(default_factory=dict)
    models: dict[str, Price | tuple[Price, ...]] = field(default_factory=dict)
