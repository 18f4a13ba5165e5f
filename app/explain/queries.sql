-- name: Post :one
SELECT p.status, p.version, p.created_at, u.handle AS author FROM posts p JOIN users u ON u.id = p.author_id WHERE p.id = @id;

-- name: Announcement :one
SELECT (envelope ->> 'eventId')::text AS event_id, (envelope ->> 'eventName')::text AS name, created_at, sent_at FROM outbox
WHERE topic = 'posts' AND aggregate_id = @post::text AND created_at >= @since::timestamptz AND (envelope ->> 'aggregateVersion')::bigint = @version::bigint
ORDER BY created_at DESC LIMIT 1;

-- name: Parked :many
SELECT id FROM dead_letters
WHERE topic = 'posts' AND key = convert_to(@post::text, 'UTF8') AND @consumer::text = ANY (consumers) AND position(convert_to(@event_id::text, 'UTF8') IN message) > 0;
