-- name: Hold :execrows
-- It holds all or, where there is no room, none.
INSERT INTO held_messages (consumer, topic, key, message, topic_id, partition, position, sent_at, about, reason)
SELECT @consumer::text, unnest(@topics::text[]), unnest(@keys::bytea[]), unnest(@messages::bytea[]), unnest(@topic_ids::text[]),
    unnest(@partitions::integer[]), unnest(@positions::bigint[]), unnest(@sent_ats::timestamptz[]), unnest(@abouts::text[]), unnest(@reasons::text[])
WHERE (SELECT coalesce(max(id) - min(id), 0) FROM held_messages) < @room::bigint OR (SELECT count(*) FROM held_messages) < @room::bigint;

-- name: NextHolder :one
SELECT consumer FROM held_messages WHERE due_at <= now() ORDER BY due_at, id LIMIT 1;

-- name: TakeHeld :many
UPDATE held_messages SET due_at = now() + make_interval(secs => @pause_seconds)
WHERE id = ANY (ARRAY(
    SELECT h.id FROM held_messages h WHERE h.consumer = @consumer AND h.due_at <= now() ORDER BY h.due_at, h.id LIMIT @most
))
RETURNING *;

-- name: KeepHeld :exec
UPDATE held_messages h SET due_at = now() + make_interval(secs => @pause_seconds), reason = kept.reason
FROM (SELECT unnest(@ids::bigint[]) AS id, unnest(@reasons::text[]) AS reason) kept WHERE h.id = kept.id;

-- name: Release :exec
DELETE FROM held_messages WHERE id = ANY (@ids::bigint[]);

-- name: ForgetHeld :exec
DELETE FROM held_messages WHERE consumer = @consumer;

-- name: Holdings :many
SELECT consumer, count(*)::integer AS count, extract(epoch FROM now() - min(held_at))::float8 AS oldest_seconds, min(reason)::text AS reason
FROM held_messages GROUP BY consumer ORDER BY consumer;
