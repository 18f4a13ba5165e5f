-- name: PostsByID :many
-- The inner SELECT hides the list from the planner, which would otherwise plan anew for each short one.
SELECT * FROM posts WHERE id = ANY ((SELECT @ids::bigint[])::bigint[]);

-- name: PostIDs :many
SELECT id FROM posts WHERE id > @after ORDER BY id LIMIT @most;

-- name: UsersByID :many
SELECT id, version, stamp, status, handle, display_name, bio, avatar_url, is_private, attributes, created_at
FROM users WHERE id = ANY (@ids::bigint[]);

-- name: UserIDs :many
SELECT id FROM users WHERE id > @after ORDER BY id LIMIT @most;
