-- name: Begin :one
-- A later sweep of the same subject replaces this one, if it has not begun: it will see all that this one would.
UPDATE sweeps s SET has_begun = true WHERE s.id = @id
RETURNING s.target, s.scope, s.subject_id, s.actor_id, s.revision, s.after_key, s.after_id, s.created_at, EXISTS (
    SELECT FROM sweeps later
    WHERE (later.subject_id, later.scope, later.target, later.actor_id) = (s.subject_id, s.scope, s.target, s.actor_id)
        AND later.id > s.id AND later.revision >= s.revision AND NOT later.has_begun
) AS superseded;

-- name: Advance :exec
UPDATE sweeps SET after_key = @after_key, after_id = @after_id WHERE id = @id;

-- name: End :exec
DELETE FROM sweeps WHERE id = @id;

-- name: RepliesInThread :many
SELECT id FROM posts WHERE root_id = @root_id::bigint AND id > @after ORDER BY id LIMIT @most;

-- name: PostsInCommunity :many
SELECT id FROM posts WHERE community_id = @community_id::bigint AND id > @after ORDER BY id LIMIT @most;

-- name: PostsByAuthor :many
-- Also queues a sweep for each of these posts that has replies, with this sweep's created_at.
WITH batch AS MATERIALIZED (
    SELECT p.id, p.created_at FROM posts p
    WHERE p.author_id = @author_id AND p.status <> 'ERASED' AND (p.created_at, p.id) > (@created_at::timestamptz, @after::bigint)
    ORDER BY p.created_at, p.id LIMIT @most
), threads AS (
    INSERT INTO sweeps (target, scope, subject_id, created_at)
    SELECT @target::text, 'THREAD', batch.id, @asked_at::timestamptz FROM batch WHERE EXISTS (SELECT FROM posts reply WHERE reply.root_id = batch.id)
)
SELECT id, created_at FROM batch ORDER BY created_at, id;

-- name: Backlogs :many
SELECT target, count(*)::integer AS queued, extract(epoch FROM now() - min(created_at))::float8 AS oldest_seconds FROM sweeps GROUP BY target;
