CREATE TABLE model_calls (
    id BIGINT, created_at TIMESTAMP, feature VARCHAR, model VARCHAR, outcome VARCHAR, prompt_tokens BIGINT,
    completion_tokens BIGINT, cached_tokens BIGINT, cache_write_tokens BIGINT, estimated BOOLEAN,
    cost_usd DOUBLE, latency_ms INTEGER, request_id VARCHAR, user_hash VARCHAR, tutorial_slug VARCHAR
);
COMMENT ON TABLE model_calls IS 'One row per call to a model, whatever became of it: chat turns, gradings and embeddings.';
COMMENT ON COLUMN model_calls.id IS 'The call''s number in the ledger.';
COMMENT ON COLUMN model_calls.created_at IS 'When the call ended, in UTC.';
COMMENT ON COLUMN model_calls.feature IS 'chat, validate-answer, code-check, embedding, connection-test or evaluation.';
COMMENT ON COLUMN model_calls.model IS 'The model or deployment that was asked for.';
COMMENT ON COLUMN model_calls.outcome IS 'ok, error, or cancelled if the client left.';
COMMENT ON COLUMN model_calls.prompt_tokens IS 'All input tokens, cached ones included.';
COMMENT ON COLUMN model_calls.completion_tokens IS 'All output tokens, reasoning included.';
COMMENT ON COLUMN model_calls.cached_tokens IS 'The part of prompt_tokens read from the cache.';
COMMENT ON COLUMN model_calls.cache_write_tokens IS 'The part of prompt_tokens written to the cache.';
COMMENT ON COLUMN model_calls.estimated IS 'The provider never reported usage, so tokens are estimated.';
COMMENT ON COLUMN model_calls.cost_usd IS 'Dollars at the price of its day; NULL if that is unknown.';
COMMENT ON COLUMN model_calls.latency_ms IS 'How long the call took.';
COMMENT ON COLUMN model_calls.request_id IS 'Shared by the turns of one chat; a grading''s submission_id.';
COMMENT ON COLUMN model_calls.user_hash IS 'A keyed hash of the user; NULL for none, or once erased.';
COMMENT ON COLUMN model_calls.tutorial_slug IS 'The tutorial that was open or graded, if any.';

CREATE TABLE submissions (
    id BIGINT, submission_id VARCHAR, created_at TIMESTAMP, feature VARCHAR, user_hash VARCHAR,
    tutorial_slug VARCHAR, step_number INTEGER, question_id VARCHAR, verdict VARCHAR, error_reason VARCHAR,
    graded_by VARCHAR, model VARCHAR, prompt_tokens BIGINT, completion_tokens BIGINT, cached_tokens BIGINT,
    cost_usd DOUBLE, latency_ms INTEGER, override_verdict VARCHAR, overridden_at TIMESTAMP
);
COMMENT ON TABLE submissions IS 'One row per request to grade an answer or code, failures included. It holds no text.';
COMMENT ON COLUMN submissions.id IS 'The request''s number in the ledger.';
COMMENT ON COLUMN submissions.submission_id IS 'Joins to model_calls.request_id.';
COMMENT ON COLUMN submissions.created_at IS 'When it was graded, in UTC.';
COMMENT ON COLUMN submissions.feature IS 'validate-answer or code-check.';
COMMENT ON COLUMN submissions.user_hash IS 'A keyed hash of the learner; NULL once erased.';
COMMENT ON COLUMN submissions.tutorial_slug IS 'NULL unless it named a published tutorial.';
COMMENT ON COLUMN submissions.step_number IS 'The step, counted from 1.';
COMMENT ON COLUMN submissions.question_id IS 'NULL for code, or unless it named a published question.';
COMMENT ON COLUMN submissions.verdict IS 'As first given: pass, partial, fail or error.';
COMMENT ON COLUMN submissions.error_reason IS 'Why the verdict is error, such as disabled or upstream.';
COMMENT ON COLUMN submissions.graded_by IS 'rule, model, stored or override; NULL if nothing was asked.';
COMMENT ON COLUMN submissions.model IS 'The grading model, if there was one.';
COMMENT ON COLUMN submissions.prompt_tokens IS 'Input tokens spent on it.';
COMMENT ON COLUMN submissions.completion_tokens IS 'Output tokens spent on it.';
COMMENT ON COLUMN submissions.cached_tokens IS 'The part of prompt_tokens read from the cache.';
COMMENT ON COLUMN submissions.cost_usd IS 'What its calls cost: 0 without one, NULL if unknown.';
COMMENT ON COLUMN submissions.latency_ms IS 'How long grading took.';
COMMENT ON COLUMN submissions.override_verdict IS 'The verdict that an admin gave instead, if any.';
COMMENT ON COLUMN submissions.overridden_at IS 'When the admin did so, in UTC.';

CREATE TABLE chat_lookups (
    id BIGINT, created_at TIMESTAMP, tutorial_slug VARCHAR, found BOOLEAN
);
COMMENT ON TABLE chat_lookups IS 'One row per chat question for which steps were looked up. It holds no text.';
COMMENT ON COLUMN chat_lookups.id IS 'The lookup''s number in the ledger.';
COMMENT ON COLUMN chat_lookups.created_at IS 'When it was asked, in UTC.';
COMMENT ON COLUMN chat_lookups.tutorial_slug IS 'The tutorial that was open, if any.';
COMMENT ON COLUMN chat_lookups.found IS 'Whether any step was relevant enough.';

CREATE TABLE progress (
    id BIGINT, user_hash VARCHAR, task_type VARCHAR, slug VARCHAR, step_number INTEGER,
    attempt_number INTEGER, status VARCHAR, progress INTEGER, completion_date TIMESTAMP, updated_at TIMESTAMP
);
COMMENT ON TABLE progress IS 'One row per learner, task and attempt. Erasing a user deletes theirs.';
COMMENT ON COLUMN progress.id IS 'The record''s number in the ledger.';
COMMENT ON COLUMN progress.user_hash IS 'A keyed hash of the learner.';
COMMENT ON COLUMN progress.task_type IS 'STEP, TUTORIAL, GROUP or MISSION.';
COMMENT ON COLUMN progress.slug IS 'The tutorial, group or mission.';
COMMENT ON COLUMN progress.step_number IS '0 unless the task is a step.';
COMMENT ON COLUMN progress.attempt_number IS 'Counts from 1, and rises with each reset.';
COMMENT ON COLUMN progress.status IS 'IN_PROGRESS, COMPLETED, or SUPERSEDED after a reset.';
COMMENT ON COLUMN progress.progress IS 'Percent done.';
COMMENT ON COLUMN progress.completion_date IS 'When it was completed, in UTC. A reset keeps it.';
COMMENT ON COLUMN progress.updated_at IS 'When the record last changed, in UTC.';

CREATE TABLE tutorials (
    slug VARCHAR, title VARCHAR, primary_tag VARCHAR, tags VARCHAR[], level VARCHAR, minutes INTEGER,
    step_count INTEGER
);
COMMENT ON TABLE tutorials IS 'One row per published tutorial.';
COMMENT ON COLUMN tutorials.slug IS 'Joins to tutorial_slug in the other tables.';
COMMENT ON COLUMN tutorials.title IS 'Its title.';
COMMENT ON COLUMN tutorials.primary_tag IS 'Its main tag.';
COMMENT ON COLUMN tutorials.tags IS 'All its tags.';
COMMENT ON COLUMN tutorials.level IS 'How advanced it is, if its author said.';
COMMENT ON COLUMN tutorials.minutes IS 'How long it takes, if its author said.';
COMMENT ON COLUMN tutorials.step_count IS 'How many steps it has.';

CREATE TABLE prices (
    model VARCHAR, day DATE, from_time TIME, from_prompt_tokens BIGINT, input DOUBLE, cached_input DOUBLE,
    cache_write DOUBLE, output DOUBLE, per_call DOUBLE
);
COMMENT ON TABLE prices IS 'One row per rate that applied to a model on a day when it was called.';
COMMENT ON COLUMN prices.model IS 'As in model_calls.';
COMMENT ON COLUMN prices.day IS 'The UTC day.';
COMMENT ON COLUMN prices.from_time IS 'It applies from this UTC time until the next row''s.';
COMMENT ON COLUMN prices.from_prompt_tokens IS 'It applies from this size of prompt up to the next row''s.';
COMMENT ON COLUMN prices.input IS 'Dollars per million uncached input tokens.';
COMMENT ON COLUMN prices.cached_input IS 'Dollars per million tokens read from the cache.';
COMMENT ON COLUMN prices.cache_write IS 'Dollars per million tokens written to the cache.';
COMMENT ON COLUMN prices.output IS 'Dollars per million output tokens.';
COMMENT ON COLUMN prices.per_call IS 'Dollars per call, on top of its tokens.';

CREATE TABLE saved_queries (
    table_name VARCHAR, file VARCHAR, name VARCHAR, description VARCHAR, sql VARCHAR, visibility VARCHAR,
    error VARCHAR
);
COMMENT ON TABLE saved_queries IS 'One row per saved query, built in or the team''s own.';
COMMENT ON COLUMN saved_queries.table_name IS 'The table of its result; NULL if its file is misnamed.';
COMMENT ON COLUMN saved_queries.file IS 'The name of its .sql file.';
COMMENT ON COLUMN saved_queries.name IS 'Its name for people.';
COMMENT ON COLUMN saved_queries.description IS 'What one row of its result means.';
COMMENT ON COLUMN saved_queries.sql IS 'The query.';
COMMENT ON COLUMN saved_queries.visibility IS 'Who may run it in chat: always shared-admins.';
COMMENT ON COLUMN saved_queries.error IS 'Why it failed and has no table; NULL if it ran.';

CREATE TABLE ledger_totals (
    table_name VARCHAR, row_count BIGINT, prompt_tokens BIGINT, completion_tokens BIGINT
);
COMMENT ON TABLE ledger_totals IS 'One row per table copied from the ledger: what the ledger itself counted at the refresh.';
COMMENT ON COLUMN ledger_totals.table_name IS 'The table here that must add up to the same.';
COMMENT ON COLUMN ledger_totals.row_count IS 'Its rows.';
COMMENT ON COLUMN ledger_totals.prompt_tokens IS 'Its input tokens; NULL if it has no tokens.';
COMMENT ON COLUMN ledger_totals.completion_tokens IS 'Its output tokens; NULL if it has no tokens.';

CREATE TABLE refresh (
    refreshed_at TIMESTAMP, week_start TIMESTAMP, erasures BIGINT, layout VARCHAR
);
COMMENT ON TABLE refresh IS 'One row: the refresh that last read the ledger.';
COMMENT ON COLUMN refresh.refreshed_at IS 'The moment of the ledger that this file shows, in UTC.';
COMMENT ON COLUMN refresh.week_start IS 'Midnight seven days earlier, where seven-day windows begin.';
COMMENT ON COLUMN refresh.erasures IS 'How many erasures of users this file honours.';
COMMENT ON COLUMN refresh.layout IS 'Identifies this schema. Another is loaded afresh.';

-- sum() skips NULLs, which would pass off a part of the cost as the whole.
CREATE MACRO known_cost(cost) AS round(coalesce(fsum(cost), 0), 10);
CREATE MACRO unpriced(cost) AS count(*) - count(cost);
CREATE MACRO total_cost(cost) AS CASE WHEN count(*) = count(cost) THEN round(coalesce(fsum(cost), 0), 10) END;
