-- name: AI grading — Daily token spend (code-check)
-- One row per day and model that graded code, newest first. Disabled requests are left out.
-- column modelName: The grading model; NULL where none was involved.
-- column submissions: Grading requests.
-- totals: submissions, sum_total_tokens, known_cost_usd, unpriced_calls
SELECT
    created_at::DATE AS day,
    model AS "modelName",
    count(*) AS submissions,
    sum(prompt_tokens)::BIGINT AS sum_prompt_tokens,
    sum(completion_tokens)::BIGINT AS sum_completion_tokens,
    sum(prompt_tokens + completion_tokens)::BIGINT AS sum_total_tokens,
    total_cost(cost_usd) AS cost_usd,
    known_cost(cost_usd) AS known_cost_usd,
    unpriced(cost_usd) AS unpriced_calls
FROM submissions
WHERE feature = 'code-check' AND error_reason IS DISTINCT FROM 'disabled'
GROUP BY day, model
ORDER BY day DESC, model
