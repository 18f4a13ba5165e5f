-- +goose Up

-- An upload is a statement, or else media of a kind. Media stay for as long as their post or avatar does.
ALTER TABLE uploads ADD kind text NOT NULL DEFAULT '', ADD status text NOT NULL DEFAULT 'WAITING' CHECK (status IN ('WAITING', 'PROCESSING', 'READY', 'FAILED')),
    ADD post_id bigint, ADD is_avatar boolean NOT NULL DEFAULT false,
    -- How many workers began to decode it, and never finished.
    ADD crashes integer NOT NULL DEFAULT 0,
    -- What the worker found.
    ADD problem text, ADD true_type text NOT NULL DEFAULT '', ADD thumbnail_type text NOT NULL DEFAULT '', ADD width integer, ADD height integer, ADD blurhash text;
UPDATE uploads SET status = 'READY' WHERE has_arrived;
ALTER TABLE uploads DROP has_arrived;
DROP INDEX uploads_by_user;
DROP INDEX uploads_by_expiry;
CREATE INDEX uploads_by_user ON uploads (user_id, expires_at);
CREATE INDEX uploads_unused ON uploads (expires_at) WHERE post_id IS NULL AND NOT is_avatar;
CREATE INDEX uploads_by_post ON uploads (post_id) WHERE post_id IS NOT NULL;
CREATE INDEX uploads_of_avatars ON uploads (user_id) WHERE is_avatar;
CREATE INDEX uploads_processing ON uploads (id) WHERE status = 'PROCESSING';

-- Without a row, a kind reaches both the inbox and push, from anyone.
CREATE TABLE notification_preferences (
    user_id       bigint NOT NULL REFERENCES users,
    kind          notification_kind NOT NULL,
    inbox         boolean NOT NULL,
    push          boolean NOT NULL,
    only_followed boolean NOT NULL,
    PRIMARY KEY (user_id, kind)
);

-- It has no row where the recipient has no preference. The actor 0 is the system.
CREATE FUNCTION wanted_by(recipient bigint, of_kind notification_kind, actor bigint) RETURNS TABLE (inbox boolean, push boolean) LANGUAGE sql STABLE AS $$
    SELECT p.inbox AND admitted, p.push AND admitted FROM notification_preferences p, LATERAL (
        SELECT NOT p.only_followed OR actor = 0 OR EXISTS (SELECT FROM follows f WHERE f.follower_id = recipient AND f.followee_id = actor AND f.accepted_at IS NOT NULL OFFSET 0) AS admitted
    ) rule
    WHERE p.user_id = recipient AND p.kind = of_kind
$$;

-- The one key pair that signs pushes. Browsers tie each subscription to it.
CREATE TABLE push_keys (public_key text NOT NULL, private_key text NOT NULL);
CREATE UNIQUE INDEX push_keys_one ON push_keys ((true));

CREATE TABLE push_devices (
    id         bigint PRIMARY KEY DEFAULT random_id(),
    user_id    bigint NOT NULL REFERENCES users,
    created_at timestamptz NOT NULL DEFAULT now(),
    endpoint   text NOT NULL UNIQUE,
    p256dh     text NOT NULL,
    auth       text NOT NULL
);
CREATE INDEX push_devices_by_user ON push_devices (user_id);

-- A run of pushes to one device, which lasts while causes keep coming. The device 0 is the operator's own sender.
CREATE TABLE pushes (
    id        bigint PRIMARY KEY DEFAULT random_id(),
    user_id   bigint NOT NULL REFERENCES users,
    device_id bigint NOT NULL,
    due_at    timestamptz NOT NULL DEFAULT now() + interval '1 second',
    sent      integer NOT NULL DEFAULT 0,
    failures  integer NOT NULL DEFAULT 0,
    UNIQUE (user_id, device_id)
);

CREATE TABLE push_causes (
    push_id         bigint NOT NULL REFERENCES pushes ON DELETE CASCADE,
    number          bigint GENERATED ALWAYS AS IDENTITY,
    actor_id        bigint NOT NULL,
    target_id       bigint NOT NULL,
    occasion        bigint NOT NULL,
    -- 0 if the recipient wants no such notification in their inbox.
    notification_id bigint NOT NULL,
    kind            notification_kind NOT NULL,
    PRIMARY KEY (push_id, number)
);

-- An endpoint gets the events from the time that it was first configured.
CREATE TABLE webhook_endpoints (name text PRIMARY KEY, since timestamptz NOT NULL);

CREATE TABLE webhook_deliveries (
    id         bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    created_at timestamptz NOT NULL DEFAULT now(),
    due_at     timestamptz NOT NULL DEFAULT now(),
    attempts   integer NOT NULL DEFAULT 0,
    status     text NOT NULL DEFAULT 'PENDING' CHECK (status IN ('PENDING', 'DELIVERED', 'FAILED')),
    endpoint   text NOT NULL,
    event_id   text NOT NULL,
    event_name text NOT NULL,
    body       text NOT NULL,
    -- What the last attempt came to.
    answer     text NOT NULL DEFAULT '',
    UNIQUE (endpoint, event_id)
);
CREATE INDEX webhook_deliveries_due ON webhook_deliveries (endpoint, due_at) WHERE status = 'PENDING';
CREATE INDEX webhook_deliveries_by_age ON webhook_deliveries (created_at);

CREATE TABLE pins (user_id bigint PRIMARY KEY REFERENCES users, post_id bigint NOT NULL REFERENCES posts);

-- With private_at, a person's posts are counted from the index alone.
DROP INDEX roots_by_author;
CREATE INDEX roots_by_author ON posts (author_id, published_at DESC, id DESC) INCLUDE (visibility, private_at) WHERE status = 'PUBLISHED' AND root_id IS NULL;
CREATE INDEX likes_by_post ON likes (post_id, created_at, user_id) WHERE created_at IS NOT NULL;
CREATE INDEX reposts_by_post_and_time ON reposts (post_id, created_at, user_id) WHERE ended_at IS NULL AND created_at IS NOT NULL;
CREATE INDEX quotes_by_post ON posts (quoted_id, published_at, id) INCLUDE (author_id) WHERE quoted_id IS NOT NULL AND status = 'PUBLISHED';

-- The likes of each reply that has had any, in one row, so that an index can order a thread by them.
CREATE TABLE reply_likes (post_id bigint PRIMARY KEY, parent_id bigint NOT NULL, likes integer NOT NULL);
INSERT INTO reply_likes SELECT p.id, p.parent_id, sum(c.likes) FROM posts p JOIN post_counts c ON c.post_id = p.id WHERE p.parent_id IS NOT NULL GROUP BY p.id HAVING sum(c.likes) > 0;
CREATE INDEX reply_likes_in_order ON reply_likes (parent_id, likes, post_id) WHERE likes > 0;

-- Rises with each change to follower_count, which the index of people holds.
ALTER TABLE users ADD follower_revision bigint NOT NULL DEFAULT 0;

-- +goose StatementBegin
CREATE FUNCTION count_reply_likes() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
    parent bigint := (SELECT parent_id FROM posts WHERE id = NEW.post_id);
BEGIN
    IF parent IS NOT NULL THEN
        INSERT INTO reply_likes AS r VALUES (NEW.post_id, parent, NEW.likes - coalesce(OLD.likes, 0)) ON CONFLICT (post_id) DO UPDATE SET likes = r.likes + excluded.likes;
    END IF;
    RETURN NULL;
END $$;

CREATE FUNCTION revise_followers() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    NEW.follower_revision := OLD.follower_revision + 1;
    RETURN NEW;
END $$;

-- Queues the job that the trigger's argument names, for the row's id.
CREATE FUNCTION enqueue_row() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    PERFORM enqueue_job(TG_ARGV[0], coalesce(NEW.id, OLD.id));
    RETURN NULL;
END $$;

CREATE OR REPLACE FUNCTION enqueue_lost_jobs() RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    PERFORM enqueue_sweep(s) FROM sweeps s WHERE NOT EXISTS (SELECT FROM unfinished_jobs() WHERE (kind, row_id) = ('sweep_' || lower(s.target), s.id));
    PERFORM enqueue_job(kind, row_id) FROM (
        SELECT 'erase_account' AS kind, user_id AS row_id FROM erasures
        UNION ALL SELECT 'export_account', id FROM account_exports WHERE status = 'RUNNING'
        UNION ALL SELECT 'import_statements', merchant_id FROM statement_imports WHERE status = 'RUNNING'
        UNION ALL SELECT 'process_media', id FROM uploads WHERE status = 'PROCESSING'
        UNION ALL SELECT 'push', id FROM pushes
        EXCEPT SELECT * FROM unfinished_jobs()
    ) lost;
END $$;
-- +goose StatementEnd

CREATE TRIGGER count_first_likes AFTER INSERT ON post_counts FOR EACH ROW WHEN (NEW.likes <> 0) EXECUTE FUNCTION count_reply_likes();
CREATE TRIGGER count_likes AFTER UPDATE OF likes ON post_counts FOR EACH ROW WHEN (NEW.likes <> OLD.likes) EXECUTE FUNCTION count_reply_likes();
CREATE TRIGGER revise_followers BEFORE UPDATE OF follower_count ON users FOR EACH ROW WHEN (NEW.follower_count <> OLD.follower_count) EXECUTE FUNCTION revise_followers();

DROP TRIGGER enqueue ON uploads;
DROP TRIGGER enqueue ON account_exports;
DROP FUNCTION on_removed_upload;
DROP FUNCTION on_export;
CREATE TRIGGER enqueue AFTER INSERT OR DELETE ON account_exports FOR EACH ROW EXECUTE FUNCTION enqueue_row('export_account');
CREATE TRIGGER enqueue_removal AFTER DELETE ON uploads FOR EACH ROW EXECUTE FUNCTION enqueue_row('remove_upload');
CREATE TRIGGER enqueue_processing AFTER UPDATE OF status ON uploads FOR EACH ROW WHEN (NEW.status = 'PROCESSING') EXECUTE FUNCTION enqueue_row('process_media');
CREATE TRIGGER enqueue AFTER INSERT ON pushes FOR EACH ROW EXECUTE FUNCTION enqueue_row('push');
