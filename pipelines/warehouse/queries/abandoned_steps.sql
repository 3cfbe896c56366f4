-- name: Steps where learners give up
-- One row per step of a published tutorial at which learners stopped, most first. A learner has stopped
-- who never completed the tutorial and has done nothing in it since midnight seven days ago.
-- column tutorial_slug: The tutorial.
-- column step_number: The first step that they left undone in their current attempt.
-- column stopped: Learners who stopped here.
-- column started: Learners who ever started the tutorial.
-- column stopped_share: stopped over started, from 0 to 1.
-- totals: stopped
WITH learners AS (
    SELECT slug, user_hash,
        max(updated_at) AS last_active_at,
        bool_or(task_type = 'TUTORIAL' AND completion_date IS NOT NULL) AS finished
    FROM progress WHERE task_type IN ('STEP', 'TUTORIAL') GROUP BY ALL
), stopped AS (
    SELECT slug, user_hash FROM learners
    WHERE NOT finished AND last_active_at < (SELECT week_start FROM refresh)
), done AS (
    SELECT slug, user_hash, step_number FROM progress WHERE task_type = 'STEP' AND status = 'COMPLETED'
), first_undone AS (
    SELECT slug, user_hash, min(step_number) AS step_number
    FROM (SELECT slug, unnest(range(1, step_count + 1)) AS step_number FROM tutorials)
    JOIN stopped USING (slug) ANTI JOIN done USING (slug, user_hash, step_number)
    GROUP BY ALL
)
SELECT
    slug AS tutorial_slug,
    step_number,
    count(*) AS stopped,
    started,
    round(count(*) / started, 4) AS stopped_share
FROM first_undone JOIN (SELECT slug, count(*) AS started FROM learners GROUP BY slug) USING (slug)
GROUP BY slug, step_number, started
ORDER BY stopped DESC, tutorial_slug, step_number
