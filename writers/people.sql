-- name: InsertUser :one
WITH person AS (
    INSERT INTO users (subject, handle, display_name, bio, avatar_url, is_private)
    VALUES (@subject::text, @handle, @display_name, @bio, @avatar_url, @is_private)
    ON CONFLICT (subject) DO NOTHING
    RETURNING id, version
), inbox AS (
    INSERT INTO inboxes (user_id) SELECT id FROM person
), favorites AS (
    INSERT INTO favorite_lists (user_id, revision) SELECT id, 0 FROM person
)
SELECT id, version FROM person;

-- name: LockProfile :one
SELECT handle, display_name, bio, avatar_url, is_private FROM users WHERE id = @id FOR NO KEY UPDATE;

-- name: UpdateProfile :one
UPDATE users
SET handle = @handle, display_name = @display_name, bio = @bio, avatar_url = @avatar_url, is_private = @is_private,
    version = version + 1
WHERE id = @id
RETURNING version;

-- name: UsersByHandle :many
SELECT id, lower(handle)::text AS handle FROM users WHERE lower(handle) = ANY (@handles::text[]) AND status <> 'DELETED';

-- name: OutdateFeed :one
UPDATE users SET feed_revision = feed_revision + 1 WHERE id = @id RETURNING feed_revision;

-- name: SetUserStatus :one
UPDATE users SET status = @status WHERE id = @id AND status <> 'DELETED' RETURNING version;

-- name: DeleteUser :one
WITH queued AS (INSERT INTO erasures (user_id) VALUES (@id) ON CONFLICT DO NOTHING)
UPDATE users SET status = 'DELETED', subject = NULL, version = version + 1 WHERE id = @id RETURNING version;
