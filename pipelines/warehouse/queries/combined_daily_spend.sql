-- name: AI grading — Combined daily spend (both features)
-- One row per grader and day, newest first. Disabled requests are left out.
-- column feature: validate-answer or code-check.
-- column submissions: Grading requests.
-- totals: submissions, sum_total_tokens, known_cost_usd, unpriced_calls
SELECT
    feature,
    created_at::DATE AS day,
    sum(prompt_tokens + completion_tokens)::BIGINT AS sum_total_tokens,
    count(*) AS submissions,
    total_cost(cost_usd) AS cost_usd,
    known_cost(cost_usd) AS known_cost_usd,
    unpriced(cost_usd) AS unpriced_calls
FROM submissions
WHERE error_reason IS DISTINCT FROM 'disabled'
GROUP BY feature, day
ORDER BY day DESC, feature
