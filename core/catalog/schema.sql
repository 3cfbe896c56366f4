CREATE TABLE manifest (manifest JSON);
COMMENT ON TABLE manifest IS 'One row: the format, the embedding model and a digest of the content.';

CREATE TABLE tutorials (
    slug VARCHAR, title VARCHAR, description VARCHAR, tags VARCHAR[], primary_tag VARCHAR, level VARCHAR,
    minutes INTEGER, step_count INTEGER, keywords VARCHAR,
    source VARCHAR, path VARCHAR, url_pattern VARCHAR, digest VARCHAR
);
COMMENT ON TABLE tutorials IS 'One row per published tutorial. The digest covers all its rows in the other tables.';

CREATE TABLE steps (slug VARCHAR, number INTEGER, title VARCHAR, anchor VARCHAR, content_hash VARCHAR, terms BLOB);
COMMENT ON TABLE steps IS 'One row per step. Step 0 is the text outside all steps.';

CREATE TABLE chunks (slug VARCHAR, step INTEGER, position INTEGER, passage VARCHAR, vector_hash VARCHAR);
COMMENT ON TABLE chunks IS 'One row per part of a step that is small enough to embed.';

CREATE TABLE pages (slug VARCHAR, page JSON);
COMMENT ON TABLE pages IS 'One row per tutorial: all that a learner may see of it.';

CREATE TABLE specs (slug VARCHAR, specs JSON);
COMMENT ON TABLE specs IS 'One row per tutorial: its secret answers and reference solutions.';

CREATE TABLE entries (slug VARCHAR, entry JSON, images JSON);
COMMENT ON TABLE entries IS 'One row per tutorial: its last good parse, which the next run starts from.';

CREATE TABLE listings (key VARCHAR, listed JSON);
COMMENT ON TABLE listings IS 'One row per group, mission or event.';

CREATE TABLE edges (kind VARCHAR, source VARCHAR, target VARCHAR, weight DOUBLE);
COMMENT ON TABLE edges IS 'One row per edge of the learning graph.';

CREATE TABLE keyword_indexes (name VARCHAR, arrays BLOB);
COMMENT ON TABLE keyword_indexes IS 'One row per BM25 index, as a NumPy archive.';
