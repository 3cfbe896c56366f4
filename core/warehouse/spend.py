"""The overview of spend that `stepwise report` prints and the admin page draws."""

from typing import Any

from core.warehouse.reader import Warehouse

DEFAULT_DAYS = 30
MOST_DAYS = 3660

_RECENT = "day > (SELECT refreshed_at::DATE - $1::INTEGER FROM refresh)"
_SUMS = """
    coalesce(sum(calls), 0) AS calls,
    coalesce(sum(sum_prompt_tokens), 0) AS "promptTokens",
    coalesce(sum(sum_cached_tokens), 0) AS "cachedTokens",
    coalesce(sum(sum_completion_tokens), 0) AS "completionTokens",
    coalesce(sum(sum_total_tokens), 0) AS "totalTokens",
    coalesce(sum(estimated_calls), 0) AS "estimatedCalls",
    total_cost(cost_usd) AS "costUsd",
    known_cost(known_cost_usd) AS "knownCostUsd",
    coalesce(sum(unpriced_calls), 0) AS "unpricedCalls"
"""
_AVOIDED = f"""
    SELECT feature, sum(graded) AS graded, sum(avoided_calls) AS "avoidedCalls", sum(by_rule) AS "byRule",
           sum(by_stored_verdict) AS "byStoredVerdict", sum(by_override) AS "byOverride"
    FROM avoided_model_calls WHERE {_RECENT} GROUP BY ALL ORDER BY feature DESC
"""


def spend_overview(warehouse: Warehouse, days: int) -> dict[str, Any]:
    """The last `days` UTC days, the day of the refresh included."""

    def summed(by: str, order: str) -> list[dict[str, Any]]:
        query = f"SELECT {by} {_SUMS} FROM daily_spend WHERE {_RECENT} GROUP BY ALL ORDER BY {order}"
        return warehouse.records(query, days)

    return {
        "refreshedAt": warehouse.refreshed_at.isoformat(),
        "days": days,
        "total": summed("", "calls")[0],
        "byModel": summed("feature, model,", '"knownCostUsd" DESC, "totalTokens" DESC, feature, model'),
        "byDay": summed("day,", "day DESC"),
        "daily": summed("day, feature, model,", "day DESC, feature, model"),
        "avoided": warehouse.records(_AVOIDED, days),
    }
