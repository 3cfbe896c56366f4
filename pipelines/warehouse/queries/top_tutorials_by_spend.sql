-- name: AI grading — Top tutorials by token spend, last 7 days (validate-answer)
-- One row per tutorial with answers graded since midnight seven days ago, most tokens first.
-- Disabled requests are left out.
-- column tutorialSlug: The tutorial; NULL for requests that named no published one.
-- column submissions: Grading requests.
-- column avg_latency_ms: How long grading took on average.
-- totals: submissions, sum_total_tokens, known_cost_usd, unpriced_calls
SELECT
    tutorial_slug AS "tutorialSlug",
    count(*) AS submissions,
    sum(prompt_tokens + completion_tokens)::BIGINT AS sum_total_tokens,
    avg(latency_ms) AS avg_latency_ms,
    total_cost(cost_usd) AS cost_usd,
    known_cost(cost_usd) AS known_cost_usd,
    unpriced(cost_usd) AS unpriced_calls
FROM submissions
WHERE feature = 'validate-answer' AND error_reason IS DISTINCT FROM 'disabled'
    AND created_at >= (SELECT week_start FROM refresh)
GROUP BY tutorial_slug
ORDER BY sum_total_tokens DESC, tutorial_slug
