-- name: Daily spend (all features)
-- One row per day, feature and model, newest first: every model call, chat and embeddings included.
-- column feature: What the calls were for, as in model_calls.
-- column model: The model or deployment.
-- column calls: Model calls, failed and cancelled ones included.
-- column estimated_calls: Those whose tokens are estimated.
-- column sum_cached_tokens: The part of the input that was read from the cache.
-- totals: calls, sum_total_tokens, known_cost_usd, unpriced_calls
SELECT
    created_at::DATE AS day,
    feature,
    model,
    count(*) AS calls,
    count(*) FILTER (estimated) AS estimated_calls,
    sum(prompt_tokens)::BIGINT AS sum_prompt_tokens,
    sum(cached_tokens)::BIGINT AS sum_cached_tokens,
    sum(completion_tokens)::BIGINT AS sum_completion_tokens,
    sum(prompt_tokens + completion_tokens)::BIGINT AS sum_total_tokens,
    total_cost(cost_usd) AS cost_usd,
    known_cost(cost_usd) AS known_cost_usd,
    unpriced(cost_usd) AS unpriced_calls
FROM model_calls
GROUP BY day, feature, model
ORDER BY day DESC, feature, model
