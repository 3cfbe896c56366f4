"""Checks on a published warehouse. Each selects what is wrong, and passes if that is nothing."""

from dataclasses import dataclass

from pipelines.warehouse.ledger_copy import COPIED


@dataclass(frozen=True)
class Check:
    """`finding` is a sentence about one row of `sql`. A check that is not `fatal` is a warning."""

    name: str
    table: str
    description: str
    sql: str
    finding: str
    fatal: bool = False


_OWN_TOTALS = " UNION ALL ".join(f"SELECT '{each.table}', {each.totals} FROM {each.table}" for each in COPIED)

# The floors keep a quiet site's first busy day from counting. Dollars cannot show what has no price.
_SPIKES = """
    WITH days AS (
        SELECT created_at::DATE AS day, known_cost(cost_usd) AS dollars,
            coalesce(sum(prompt_tokens + completion_tokens) FILTER (cost_usd IS NULL), 0) AS unpriced_tokens
        FROM model_calls, refresh WHERE created_at >= week_start - INTERVAL 1 DAY GROUP BY day
    ), compared AS (
        SELECT *, avg(dollars) OVER week AS usual_dollars,
            avg(unpriced_tokens) OVER week AS usual_unpriced_tokens
        FROM days
        WINDOW week AS (ORDER BY day RANGE BETWEEN INTERVAL 7 DAYS PRECEDING AND INTERVAL 1 DAY PRECEDING)
    )
    SELECT compared.* FROM compared, refresh
    WHERE day >= refreshed_at::DATE - 1 AND (
        dollars >= 1 AND dollars > 3 * usual_dollars
        OR unpriced_tokens >= 1e6 AND unpriced_tokens > 3 * usual_unpriced_tokens
    )
    ORDER BY day
"""

CHECKS = (
    Check(
        "totals_match_ledger",
        "model_calls",
        "Rows and tokens add up to what the ledger counted at the moment that it was read.",
        f"FROM ledger_totals EXCEPT ({_OWN_TOTALS})",
        "The table {table_name} does not add up to the ledger's {row_count:,} rows and their tokens.",
        fatal=True,
    ),
    Check(
        "no_spend_spike",
        "model_calls",
        "Neither today nor yesterday cost over three times the average day of the week before it.",
        _SPIKES,
        "Spend spiked on {day}: ${dollars:,.2f} and {unpriced_tokens:,} unpriced tokens, against a usual"
        " ${usual_dollars:,.2f} and {usual_unpriced_tokens:,.0f}.",
    ),
    Check(
        "no_wrong_question_types",
        "submissions",
        "No question was refused as wrong_question_type three times or more in the last 24 hours.",
        """
        SELECT tutorial_slug, step_number, question_id, count(*) AS refusals FROM submissions, refresh
        WHERE error_reason = 'wrong_question_type' AND created_at > refreshed_at - INTERVAL 24 HOURS
        GROUP BY ALL HAVING refusals >= 3 ORDER BY refusals DESC, 1, 2, 3
        """,
        "Step {step_number} of {tutorial_slug} asks the model to judge a choice question, which was refused"
        " {refusals:,} times in 24 hours.",
    ),
)
