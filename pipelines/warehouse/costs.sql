-- Every row is priced anew, since a configured price may have changed, but only differences are written.
WITH rates AS (
    SELECT *,
        min(from_time) OVER (
            PARTITION BY model, day ORDER BY from_time GROUPS BETWEEN 1 FOLLOWING AND UNBOUNDED FOLLOWING
        ) AS until_time,
        lead(from_prompt_tokens) OVER (
            PARTITION BY model, day, from_time ORDER BY from_prompt_tokens
        ) AS until_prompt_tokens
    FROM prices
), changed AS (
    SELECT id,
        CASE WHEN prompt_tokens + completion_tokens = 0 THEN 0 ELSE round(per_call + 1e-6 * (
            greatest(prompt_tokens - cached_tokens - cache_write_tokens, 0) * input
            + cached_tokens * cached_input + cache_write_tokens * cache_write + completion_tokens * output
        ), 12) END AS cost
    FROM model_calls
    LEFT JOIN rates ON rates.model = model_calls.model AND day = created_at::DATE
        AND created_at::TIME >= from_time AND created_at::TIME < coalesce(until_time, TIME '24:00:00')
        AND prompt_tokens >= from_prompt_tokens AND prompt_tokens < coalesce(until_prompt_tokens, 1::BIGINT << 62)
    WHERE cost IS DISTINCT FROM cost_usd
)
UPDATE model_calls SET cost_usd = cost FROM changed WHERE changed.id = model_calls.id;

-- A submission that spent tokens, but whose call is not recorded yet, has no known cost.
WITH calls AS (
    SELECT request_id, sum(cached_tokens) AS cached, sum(cost_usd) AS known, unpriced(cost_usd) AS unknown
    FROM model_calls WHERE feature IN ('validate-answer', 'code-check') GROUP BY request_id
), changed AS (
    SELECT id, coalesce(cached, 0) AS new_cached,
        CASE WHEN unknown = 0 THEN round(known, 12)
             WHEN request_id IS NULL AND prompt_tokens + completion_tokens = 0 THEN 0 END AS cost
    FROM submissions LEFT JOIN calls ON request_id = submission_id
    WHERE cost IS DISTINCT FROM cost_usd OR new_cached IS DISTINCT FROM cached_tokens
)
UPDATE submissions SET cost_usd = cost, cached_tokens = new_cached FROM changed WHERE changed.id = submissions.id;
