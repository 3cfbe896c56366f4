"""What a call costs: the configured price, or else the list price that genai-prices ships with."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, date, datetime, time
from functools import cache

from genai_prices.data_snapshot import get_snapshot
from genai_prices.types import ModelInfo, ModelPrice, TieredPrices, TimeOfDateConstraint

from core.config.pricing import Price, Pricing
from core.models.chat import Usage
from core.models.embedding import LOCAL_MODEL

MIDNIGHT, NOON = time(0), time(12)

# Ollama's `name:7b` runs on the team's own machine, so its maker's hosted price says nothing about it.
_SELF_HOSTED = re.compile(r":(latest|\d[\d.x]*[bm])\b")
_VERSION_BEFORE_FAMILY = re.compile(r"claude-(\d)\.(\d)-([a-z]+)")


@dataclass(frozen=True)
class Rate:
    """Dollars per million tokens, from a time of day (UTC) and a size of prompt upwards."""

    input: float
    output: float
    cached_input: float
    cache_write: float
    per_call: float = 0.0
    from_time: time = MIDNIGHT
    from_prompt_tokens: int = 0


class Prices:
    def __init__(self, pricing: Pricing) -> None:
        self._aliases = {_plain(name): _plain(target) for name, target in pricing.aliases.items()}
        self._own = {
            _plain(name): (prices,) if isinstance(prices, Price) else prices
            for name, prices in pricing.models.items()
        }

    def cost(self, model: str, usage: Usage, day: date) -> float | None:
        """Dollars, or None if the price is unknown. A price that varies by the hour is taken at noon."""
        if not usage.total:
            return 0.0
        reached = [
            rate
            for rate in self.rates(model, day)
            if rate.from_time <= NOON and rate.from_prompt_tokens <= usage.prompt_tokens
        ]
        if not reached:
            return None
        rate = reached[-1]
        uncached = max(usage.prompt_tokens - usage.cached_tokens - usage.cache_write_tokens, 0)
        return rate.per_call + 1e-6 * (
            uncached * rate.input
            + usage.cached_tokens * rate.cached_input
            + usage.cache_write_tokens * rate.cache_write
            + usage.completion_tokens * rate.output
        )

    def rates(self, model: str, day: date) -> list[Rate]:
        """The day's rates, ordered by time and then by prompt size. Empty if the price is unknown."""
        name = _plain(model)
        priced_as = self._aliases.get(name, name)
        for candidate in (name, priced_as):
            if begun := [price for price in self._own.get(candidate, ()) if price.since <= day]:
                return [_own_rate(max(begun, key=lambda price: price.since))]
        if priced_as == _plain(LOCAL_MODEL):
            return [Rate(0.0, 0.0, 0.0, 0.0)]
        listed = _listed_model(priced_as)
        if listed is None:
            return []
        return [
            rate
            for start in _times_of_change(listed)
            for rate in _tiers(listed.get_prices(datetime.combine(day, start, UTC)), start)
        ]


def _plain(name: str) -> str:
    return name.strip().lower()


def _own_rate(price: Price) -> Rate:
    cached_input, cache_write = (
        price.input if dollars is None else dollars for dollars in (price.cached_input, price.cache_write)
    )
    return Rate(price.input, price.output, cached_input, cache_write)


@cache
def _listed_model(name: str) -> ModelInfo | None:
    if _SELF_HOSTED.search(name):
        return None
    # SAP AI Core says `anthropic--claude-4.6-sonnet` for `anthropic/claude-sonnet-4-6`.
    name = name.replace("--", "/", 1)
    for spelling in (name, _VERSION_BEFORE_FAMILY.sub(r"claude-\3-\1-\2", name)):
        provider, _, model = spelling.partition("/")
        # OpenAI's embedding models have no prefix that gives their maker away.
        for provider_id, reference in [(provider, model)] if model else [(None, spelling), ("openai", name)]:
            with suppress(LookupError):
                return get_snapshot().find_provider_model(reference, None, provider_id, None)[1]
    return None


def _times_of_change(model: ModelInfo) -> list[time]:
    times = {MIDNIGHT}
    for price in model.prices if isinstance(model.prices, list) else ():
        if isinstance(hours := price.constraint, TimeOfDateConstraint):
            for edge in (hours.start_time, hours.end_time):
                times.add(datetime.combine(date(2000, 1, 1), edge, edge.tzinfo or UTC).astimezone(UTC).time())
    return sorted(times)


def _tiers(price: ModelPrice, start: time) -> Iterator[Rate]:
    """Past a tier's threshold, all of a call's tokens cost that tier's price."""
    if price.input_mtok is None and price != ModelPrice():
        return  # Priced by the hour or the page. No prices at all is how the list says "free".
    parts = [price.input_mtok, price.output_mtok, price.cache_read_mtok, price.cache_write_mtok]
    parts[2:] = [price.input_mtok if part is None else part for part in parts[2:]]
    floors = {tier.start + 1 for part in parts if isinstance(part, TieredPrices) for tier in part.tiers}
    for floor in sorted({0, *floors}):
        dollars = []
        for part in (*parts, price.requests_kcount):
            if isinstance(part, TieredPrices):
                part = [part.base, *(tier.price for tier in part.tiers if tier.start < floor)][-1]
            dollars.append(float(part or 0))
        yield Rate(dollars[0], dollars[1], dollars[2], dollars[3], dollars[4] / 1000, start, floor)
