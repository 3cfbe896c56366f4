-- name: Model calls avoided
-- One row per day and grader, newest first: how many verdicts needed no model.
-- column feature: validate-answer or code-check.
-- column graded: Requests that got a verdict other than error.
-- column by_model: Those that the model judged.
-- column by_rule: Those that a rule settled.
-- column by_stored_verdict: Those that reused an earlier verdict of the model.
-- column by_override: Those that reused an admin's override.
-- column avoided_calls: All that needed no model.
-- column avoided_share: avoided_calls over graded, from 0 to 1.
-- totals: graded, avoided_calls
SELECT
    created_at::DATE AS day,
    feature,
    count(*) AS graded,
    count(*) FILTER (graded_by = 'model') AS by_model,
    count(*) FILTER (graded_by = 'rule') AS by_rule,
    count(*) FILTER (graded_by = 'stored') AS by_stored_verdict,
    count(*) FILTER (graded_by = 'override') AS by_override,
    by_rule + by_stored_verdict + by_override AS avoided_calls,
    round(avoided_calls / graded, 4) AS avoided_share
FROM submissions
WHERE verdict <> 'error'
GROUP BY day, feature
ORDER BY day DESC, feature
