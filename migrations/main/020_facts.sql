-- +goose Up

-- The rule and the feed's merge are in Go: see internal/social/rule and internal/facts.
DROP VIEW current_pools;
DROP TABLE feed_pointers;
DROP FUNCTION lapsed_notifications, gate_posts, gate_users, unless_opened, follower_since, audience_now, audience_obstacle,
    feed_reposter, feed_candidates, feed_by_author, feed_reposts, followed_reposts, feed_communities, feed_authors;
DROP INDEX roots_by_time, reposts_by_time;

-- Whether any cause of a notification still holds.
-- +goose StatementBegin
CREATE FUNCTION has_live_cause(notification bigint) RETURNS boolean
LANGUAGE plpgsql STABLE SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET jit = off AS $$
BEGIN
    RETURN EXISTS (
        SELECT FROM notification_causes c
        WHERE c.notification_id = notification AND c.occasion = cause_occasion(c.kind, c.recipient_id, c.actor_id, c.target_id)
            AND (c.actor_id = 0 OR (SELECT status FROM users WHERE id = c.actor_id) = 'ACTIVE'));
END $$;
-- +goose StatementEnd

-- A post is dated before it commits, so only its transaction tells whether an earlier page could have shown it.
ALTER TABLE posts ADD published_in xid8 NOT NULL DEFAULT '0';
ALTER TABLE posts ALTER published_in SET DEFAULT pg_current_xact_id();
ALTER TABLE reposts ADD created_in xid8 NOT NULL DEFAULT '0';
ALTER TABLE reposts ALTER created_in SET DEFAULT pg_current_xact_id();

-- The change log: which facts each transaction has changed. Servers read it to keep their memory current.
CREATE TABLE fact_changes (
    xid   xid8 NOT NULL DEFAULT pg_current_xact_id(),
    kind  text NOT NULL,
    id    bigint NOT NULL DEFAULT 0,
    other bigint NOT NULL DEFAULT 0
);
CREATE INDEX fact_changes_by_xid ON fact_changes (xid);

-- The log may lack any row that the snapshot `pruned` sees. `saved` takes its place some minutes later.
CREATE TABLE fact_horizon (
    era      text NOT NULL,
    pruned   pg_snapshot,
    saved    pg_snapshot NOT NULL,
    saved_at timestamptz NOT NULL
);
CREATE UNIQUE INDEX fact_horizon_one_row ON fact_horizon ((true));

-- Half 0 or 1 of the first 128 bits of a name's SHA-256, so that the log holds no subject or handle.
CREATE FUNCTION digest_half(name text, half integer) RETURNS bigint LANGUAGE sql STABLE
RETURN ('x' || encode(substr(subject_digest(name), 1 + 8 * half, 8), 'hex'))::bit(64)::bigint;

-- +goose StatementBegin
CREATE FUNCTION log_everything() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO fact_changes (kind) VALUES ('EVERYTHING');
    RETURN NULL;
END $$;

-- Adds or replaces the triggers that log a table's changes. `facts` lists what the row r adds to each fact, as
-- (kind, id, other, content), where a null content adds nothing. A statement logs the facts whose content it has changed.
-- The triggers fire whatever session_replication_role says, since a change that escaped them could be a leak.
CREATE PROCEDURE log_facts(of_table text, facts text) LANGUAGE plpgsql AS $log_facts$
DECLARE
    added constant text := 'SELECT 1 AS sign, * FROM new_rows';
    removed constant text := 'SELECT -1 AS sign, * FROM old_rows';
    t record;
BEGIN
    FOR t IN SELECT *, format('log_facts_%s_%s', of_table, event) AS name FROM (VALUES
        ('insert', 'NEW TABLE AS new_rows', added),
        ('update', 'NEW TABLE AS new_rows OLD TABLE AS old_rows', added || ' UNION ALL ' || removed),
        ('delete', 'OLD TABLE AS old_rows', removed)
    ) events (event, tables, touched) LOOP
        EXECUTE format($function$
            CREATE OR REPLACE FUNCTION %I() RETURNS trigger LANGUAGE plpgsql AS $body$
            DECLARE
                logged integer;
            BEGIN
                INSERT INTO fact_changes (kind, id, other)
                SELECT DISTINCT f.kind, f.id, f.other FROM (%s) r, LATERAL (VALUES %s) f (kind, id, other, content)
                WHERE f.content IS NOT NULL AND f.id IS NOT NULL %s LIMIT 10000;
                GET DIAGNOSTICS logged = ROW_COUNT;
                IF logged = 10000 THEN
                    INSERT INTO fact_changes (kind) VALUES ('EVERYTHING');
                END IF;
                RETURN NULL;
            END $body$
        $function$, t.name, t.touched, facts,
            CASE WHEN t.event = 'update' THEN 'GROUP BY f.kind, f.id, f.other, f.content HAVING sum(r.sign) <> 0' END);
        EXECUTE format('CREATE OR REPLACE TRIGGER %I AFTER %s ON %I REFERENCING %s EXECUTE FUNCTION %1$I()', t.name, t.event, of_table, t.tables);
        EXECUTE format('ALTER TABLE %I ENABLE ALWAYS TRIGGER %I', of_table, t.name);
    END LOOP;
    EXECUTE format('CREATE OR REPLACE TRIGGER log_facts_truncate AFTER TRUNCATE ON %I EXECUTE FUNCTION log_everything()', of_table);
    EXECUTE format('ALTER TABLE %I ENABLE ALWAYS TRIGGER log_facts_truncate', of_table);
END $log_facts$;

CREATE FUNCTION note_publication() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    NEW.published_in := pg_current_xact_id();
    RETURN NEW;
END $$;
-- +goose StatementEnd

CREATE TRIGGER note_publication BEFORE UPDATE OF published_at ON posts FOR EACH ROW
WHEN (OLD.published_at IS NULL AND NEW.published_at IS NOT NULL) EXECUTE FUNCTION note_publication();

CALL log_facts('users', $$
    ('PERSON', r.id, 0::bigint, (r.status, r.is_private, r.version, r.stamp, r.audience_revision)::text),
    ('PERSON_COUNTS', r.id, 0, (r.follower_count, r.following_count)::text),
    ('PERSON_TIMELINE', r.id, 0, r.status::text),
    ('NAME', digest_half(r.subject, 0), digest_half(r.subject, 1), 'subject of ' || r.id),
    ('NAME', digest_half(lower(r.handle), 0), digest_half(lower(r.handle), 1), CASE WHEN r.status <> 'DELETED' THEN 'handle of ' || r.id END)
$$);

CALL log_facts('posts', $$
    ('POST', r.id, 0, (r.author_id, r.root_id, r.community_id, r.status, r.visibility, r.written_for, r.private_at,
        r.edited_at, r.published_at, r.published_in, r.version, r.stamp, r.audience_revision)::text),
    ('PERSON_TIMELINE', r.author_id, 0, CASE WHEN r.status = 'PUBLISHED' AND r.root_id IS NULL AND r.visibility <> 'PRIVATE' THEN (r.id, r.published_at)::text END),
    ('OWN_TIMELINE', r.author_id, 0, CASE WHEN r.status = 'PUBLISHED' AND r.root_id IS NULL THEN (r.id, r.published_at)::text END),
    ('COMMUNITY_TIMELINE', r.community_id, 0, CASE WHEN r.status = 'PUBLISHED' AND r.root_id IS NULL THEN (r.id, r.published_at)::text END)
$$);

CALL log_facts('post_counts', $$ ('POST_COUNTS', r.post_id, 0, (r.likes, r.replies, r.reposts)::text) $$);

CALL log_facts('reposts', $$
    ('REPOSTS', r.post_id, 0, (r.id, r.user_id, r.created_at, r.ended_at, r.created_in)::text),
    ('PERSON_TIMELINE', r.user_id, 0, (r.post_id, r.created_at)::text)
$$);

CALL log_facts('follows', $$ ('TIE', r.follower_id, r.followee_id, (r.created_at, r.accepted_at)::text) $$);
CALL log_facts('blocks', $$ ('TIE', r.blocker_id, r.blocked_id, 'blocks'), ('TIE', r.blocked_id, r.blocker_id, 'is blocked') $$);
CALL log_facts('mutes', $$ ('TIE', r.muter_id, r.muted_id, 'mutes') $$);
CALL log_facts('communities', $$ ('COMMUNITY', r.id, 0, (r.is_private, r.audience_revision)::text) $$);
CALL log_facts('community_openings', $$ ('COMMUNITY', r.community_id, 0, (r.user_id, r.opened_at)::text) $$);
CALL log_facts('community_members', $$ ('MEMBERSHIP', r.user_id, r.community_id, (r.role, r.joined_at, r.admitted_by)::text) $$);
