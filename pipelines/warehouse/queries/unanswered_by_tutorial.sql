-- name: Chat questions with no step, by tutorial
-- One row per tutorial from which chat looked up steps, most unanswered questions first.
-- column tutorial_slug: The tutorial that was open; NULL for all other pages.
-- column questions: Questions for which steps were looked up.
-- column unanswered: Those for which none was found.
-- column unanswered_share: unanswered over questions, from 0 to 1.
-- column last_unanswered_at: When that last happened, in UTC.
-- totals: questions, unanswered
SELECT
    tutorial_slug,
    count(*) AS questions,
    count(*) FILTER (NOT found) AS unanswered,
    round(unanswered / questions, 4) AS unanswered_share,
    max(created_at) FILTER (NOT found) AS last_unanswered_at
FROM chat_lookups
GROUP BY tutorial_slug
ORDER BY unanswered DESC, questions DESC, tutorial_slug
