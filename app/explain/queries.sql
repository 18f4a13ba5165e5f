-- name: Post :one
SELECT p.status, p.version, p.created_at, u.handle AS author FROM posts p JOIN users u ON u.id = p.author_id WHERE p.id = @id;

-- name: LatestEvent :one
SELECT (envelope ->> 'eventId')::text AS event_id, (envelope ->> 'eventName')::text AS name, created_at, sent_at FROM outbox
WHERE topic = @topic AND aggregate_id = @aggregate::text AND created_at >= @since::timestamptz AND envelope::jsonb @> @holding::jsonb
ORDER BY created_at DESC LIMIT 1;

-- name: Parked :many
SELECT id FROM dead_letters
WHERE topic = @topic AND @consumer::text = ANY (consumers) AND position(convert_to(@event_id::text, 'UTF8') IN message) > 0;

-- name: LatestCause :one
-- The last act about a post that is meant to notify someone, and what was made of it. A reply outranks a quote, and a quote a mention.
WITH acts AS (
    SELECT 'LIKE' AS kind, l.user_id AS actor_id, l.created_at FROM likes l JOIN posts p ON p.id = l.post_id WHERE p.id = @post_id AND p.author_id = @recipient_id
    UNION ALL
    SELECT 'REPOST', r.user_id, r.created_at FROM reposts r JOIN posts p ON p.id = r.post_id WHERE p.id = @post_id AND p.author_id = @recipient_id AND r.ended_at IS NULL
    UNION ALL
    SELECT CASE WHEN parent.author_id = @recipient_id THEN 'REPLY' WHEN quoted.author_id = @recipient_id THEN 'QUOTE'
        WHEN p.mentions @> jsonb_build_array(jsonb_build_object('userId', @recipient_id::bigint)) THEN 'MENTION' END, p.author_id, p.created_at
    FROM posts p LEFT JOIN posts parent ON parent.id = p.parent_id LEFT JOIN posts quoted ON quoted.id = p.quoted_id WHERE p.id = @post_id
)
SELECT a.kind::text AS kind, a.actor_id, u.handle AS actor, a.created_at, (c.actor_id IS NOT NULL)::boolean AS is_recorded, (c.hidden_at_version IS NOT NULL)::boolean AS was_hidden,
    coalesce((SELECT n.id FROM inbox_of(@recipient_id) n WHERE n.id = c.notification_id), 0)::bigint AS notification_id,
    coalesce((SELECT w.inbox FROM wanted_by(@recipient_id, a.kind::notification_kind, a.actor_id) w), true)::boolean AS is_wanted
FROM acts a JOIN users u ON u.id = a.actor_id
LEFT JOIN notification_causes c ON (c.recipient_id, c.actor_id, c.kind, c.target_id) = (@recipient_id, a.actor_id, a.kind::notification_kind, @post_id)
WHERE a.kind IS NOT NULL AND a.actor_id <> @recipient_id AND (@actor_id::bigint = 0 OR a.actor_id = @actor_id::bigint) ORDER BY a.created_at DESC LIMIT 1;

-- name: Favorite :one
SELECT id, revision, saved_at FROM favorites WHERE user_id = @user_id AND post_id = @post_id AND removed_at IS NULL;

-- name: Window :many
SELECT w.status, w.due_at, w.checked_at, ARRAY(
    SELECT d.kind FROM discrepancies d WHERE (d.shard, d.merchant_id, d.trade_id, d.status) = (w.shard, w.merchant_id, @trade_id::text, 'OPEN') ORDER BY d.kind
)::text[] AS discrepancies
FROM reconciliations w WHERE w.shard = @shard AND w.merchant_id = @merchant_id AND w.starts_at = @starts_at;
