-- name: AI grading — Verdict outcome distribution (validate-answer)
-- One row per verdict and reason for error since midnight seven days ago, commonest first.
-- column verdict: As first given: pass, partial, fail or error.
-- column errorReason: Why the verdict is error, such as disabled.
-- column row_count: Grading requests.
-- totals: row_count, sum_total_tokens, known_cost_usd, unpriced_calls
SELECT
    verdict,
    error_reason AS "errorReason",
    count(*) AS row_count,
    sum(prompt_tokens + completion_tokens)::BIGINT AS sum_total_tokens,
    total_cost(cost_usd) AS cost_usd,
    known_cost(cost_usd) AS known_cost_usd,
    unpriced(cost_usd) AS unpriced_calls
FROM submissions
WHERE feature = 'validate-answer' AND created_at >= (SELECT week_start FROM refresh)
GROUP BY verdict, error_reason
ORDER BY row_count DESC, verdict, error_reason
