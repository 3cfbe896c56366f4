-- name: Hardest quiz questions
-- One row per question that the server has graded, hardest first. Admins' overrides count as the verdict.
-- column tutorial_slug: The tutorial.
-- column step_number: The step.
-- column question_id: The question within the step.
-- column submissions: Answers that got a verdict other than error.
-- column learners: Who sent them, not counting erased users.
-- column passed: Answers that passed.
-- column partial: Answers that were partly right.
-- column failed: Answers that failed.
-- column overridden: Answers whose verdict an admin set.
-- column pass_rate: passed over submissions, from 0 to 1.
-- totals: submissions, passed, partial, failed
SELECT
    tutorial_slug,
    step_number,
    question_id,
    count(*) AS submissions,
    count(DISTINCT user_hash) AS learners,
    count(*) FILTER (coalesce(override_verdict, verdict) = 'pass') AS passed,
    count(*) FILTER (coalesce(override_verdict, verdict) = 'partial') AS "partial",
    count(*) FILTER (coalesce(override_verdict, verdict) = 'fail') AS failed,
    count(override_verdict) AS overridden,
    round(passed / count(*), 4) AS pass_rate
FROM submissions
WHERE feature = 'validate-answer' AND question_id IS NOT NULL AND coalesce(override_verdict, verdict) <> 'error'
GROUP BY tutorial_slug, step_number, question_id
-- One imagined pass and failure each keep a question with a single wrong answer from heading the list.
ORDER BY (passed + 1) / (count(*) + 2), tutorial_slug, step_number, question_id
