-- name: Completions
-- One row per tutorial, group or mission that a learner has a record of, most completed first.
-- column task_type: TUTORIAL, GROUP or MISSION.
-- column slug: Which one.
-- column learners: Learners with a record of it.
-- column completed: Those who ever completed it, even if they reset it later.
-- column completion_rate: completed over learners, from 0 to 1.
-- column completed_last_7_days: Those who completed it since midnight seven days ago.
-- column last_completed_at: The latest completion, in UTC.
-- totals: learners, completed
SELECT
    task_type,
    slug,
    count(*) AS learners,
    count(completed_at) AS completed,
    round(completed / learners, 4) AS completion_rate,
    count(*) FILTER (completed_at >= (SELECT week_start FROM refresh)) AS completed_last_7_days,
    max(completed_at) AS last_completed_at
FROM (
    SELECT task_type, slug, user_hash, max(completion_date) AS completed_at
    FROM progress WHERE task_type <> 'STEP' GROUP BY ALL
)
GROUP BY task_type, slug
ORDER BY completed DESC, learners DESC, task_type, slug
