-- name: LockInbox :one
SELECT revision, unread FROM inboxes WHERE user_id = @user_id FOR UPDATE;

-- name: LogChange :exec
WITH inbox AS (
    UPDATE inboxes SET revision = @revision, unread = @unread WHERE user_id = @user_id
)
INSERT INTO inbox_changes (user_id, revision, kind, notification_ids, unread)
VALUES (@user_id, @revision, @kind, @notification_ids, @unread);

-- name: PostParties :many
SELECT p.id, p.author_id, p.mentions, coalesce(parent.author_id, 0)::bigint AS replied_to, coalesce(quoted.author_id, 0)::bigint AS quoted
FROM posts p LEFT JOIN posts parent ON parent.id = p.parent_id LEFT JOIN posts quoted ON quoted.id = p.quoted_id
WHERE p.id = ANY (@ids::bigint[]);

-- name: Moderators :many
SELECT user_id FROM community_members WHERE community_id = @community_id AND role <> 'MEMBER';

-- name: Members :many
SELECT user_id, role FROM merchant_members WHERE merchant_id = @merchant_id;

-- name: AdmittedBy :many
SELECT admitted_by::bigint FROM community_members WHERE community_id = @community_id AND user_id = @user_id AND admitted_by IS NOT NULL;

-- name: LockParties :many
SELECT id FROM users WHERE id = ANY (@ids::bigint[]) AND status <> 'DELETED' FOR KEY SHARE;

-- name: RereadCause :one
-- The occasion is -1 when the cause no longer stands.
WITH follow AS (
    SELECT id, follower_id, accepted_at IS NULL AS pending, accepted_at > created_at AS approved FROM follows
    WHERE (follower_id, followee_id) IN ((@actor_id::bigint, @recipient_id::bigint), (@recipient_id::bigint, @actor_id::bigint))
)
SELECT
    coalesce(CASE @kind::notification_kind
        WHEN 'LIKE' THEN (SELECT 0 FROM likes WHERE user_id = @actor_id::bigint AND post_id = @target_id::bigint)
        WHEN 'REPOST' THEN (SELECT 0 FROM reposts WHERE user_id = @actor_id::bigint AND post_id = @target_id::bigint AND ended_at IS NULL)
        WHEN 'REPLY' THEN 0
        WHEN 'QUOTE' THEN 0
        WHEN 'BILL_DISCREPANCY' THEN 0
        WHEN 'MENTION' THEN (SELECT 0 FROM posts WHERE posts.id = @target_id::bigint AND status = 'PUBLISHED'
            AND mentions @> jsonb_build_array(jsonb_build_object('userId', @recipient_id::bigint)))
        WHEN 'FOLLOW' THEN (SELECT 0 FROM follow WHERE follower_id = @actor_id::bigint AND NOT approved)
        WHEN 'FOLLOW_REQUEST' THEN (SELECT id FROM follow WHERE follower_id = @actor_id::bigint AND pending)
        WHEN 'FOLLOW_ACCEPTED' THEN (SELECT id FROM follow WHERE follower_id = @recipient_id::bigint AND approved)
        WHEN 'JOIN_REQUEST' THEN (SELECT m.id FROM community_members m
            WHERE m.community_id = @target_id::bigint AND m.user_id = @actor_id::bigint AND m.joined_at IS NULL)
        WHEN 'JOIN_ACCEPTED' THEN (SELECT m.id FROM community_members m
            WHERE m.community_id = @target_id::bigint AND m.user_id = @recipient_id::bigint AND m.admitted_by = @actor_id::bigint)
    END, -1)::bigint AS occasion,
    (EXISTS (SELECT FROM mutes WHERE muter_id = @recipient_id::bigint AND muted_id = @actor_id::bigint)
        OR EXISTS (SELECT FROM blocks WHERE (blocker_id, blocked_id)
            IN ((@actor_id::bigint, @recipient_id::bigint), (@recipient_id::bigint, @actor_id::bigint))))::boolean AS silenced;

-- name: GateTarget :one
SELECT (hidden_by = '')::boolean AS visible, version::bigint FROM gate_posts(@viewer::bigint, ARRAY[@post_id::bigint]);

-- name: InsertCause :execrows
INSERT INTO notification_causes (recipient_id, actor_id, kind, target_id, occasion, occurred_at, hidden_at_version)
VALUES (@recipient_id, @actor_id, @kind, @target_id, @occasion, @occurred_at, @hidden_at_version)
ON CONFLICT (recipient_id, actor_id, kind, target_id, occasion) DO UPDATE
SET occurred_at = excluded.occurred_at, hidden_at_version = excluded.hidden_at_version
WHERE notification_causes.hidden_at_version < @version::bigint;

-- name: UnreadGroup :one
SELECT id FROM notifications
WHERE recipient_id = @recipient_id AND kind = @kind AND target_id = @target_id AND NOT is_read AND removed_at IS NULL;

-- name: InsertNotification :one
-- It is filled in by Recount.
INSERT INTO notifications (recipient_id, kind, target_id, revision, arrived_revision, occurred_at)
VALUES (@recipient_id, @kind, @target_id, 0, 0, now())
RETURNING id;

-- name: AttachCause :exec
UPDATE notification_causes SET notification_id = @notification_id::bigint
WHERE (recipient_id, actor_id, kind, target_id, occasion)
    = (@recipient_id::bigint, @actor_id::bigint, @kind::notification_kind, @target_id::bigint, @occasion::bigint);

-- name: DetachCauses :many
WITH attached AS (
    SELECT c.notification_id FROM notification_causes c
    WHERE c.recipient_id = @recipient_id AND c.actor_id = @actor_id AND c.notification_id IS NOT NULL
), detach AS (
    UPDATE notification_causes c SET notification_id = NULL
    WHERE c.recipient_id = @recipient_id AND c.actor_id = @actor_id AND c.notification_id IS NOT NULL
)
SELECT notification_id::bigint FROM attached;

-- name: Recount :many
-- Follows one actor's arrival or withdrawal. More actors are kept than the three
-- that are shown, since some may be hidden by the time they are read.
UPDATE notifications n
SET actor_count = actor_count + @change::integer,
    revision = @revision,
    arrived_revision = CASE WHEN @change::integer > 0 THEN @revision ELSE arrived_revision END,
    removed_at = CASE WHEN actor_count + @change::integer = 0 THEN now() END,
    occurred_at = coalesce((SELECT max(c.occurred_at) FROM notification_causes c WHERE c.notification_id = n.id), n.occurred_at),
    latest_actor_ids = ARRAY(
        SELECT c.actor_id FROM notification_causes c WHERE c.notification_id = n.id
        ORDER BY c.occurred_at DESC, c.actor_id DESC LIMIT 12)
WHERE n.id = ANY (@ids::bigint[]) AND removed_at IS NULL
RETURNING n.id, n.is_read, n.actor_count;

-- name: CountOwn :one
SELECT count(*)::integer FROM notifications WHERE recipient_id = @recipient_id AND id = ANY (@ids::bigint[]);

-- name: MarkRead :many
UPDATE notifications SET is_read = true, revision = @revision
WHERE recipient_id = @recipient_id AND id = ANY (@ids::bigint[]) AND NOT is_read AND removed_at IS NULL
RETURNING id;

-- name: MarkReadUpTo :many
UPDATE notifications SET is_read = true, revision = @revision
WHERE recipient_id = @recipient_id AND arrived_revision <= @up_to AND NOT is_read AND removed_at IS NULL
RETURNING id;

-- name: Remove :many
UPDATE notifications SET removed_at = now(), latest_actor_ids = '{}', revision = @revision
WHERE id = @id AND removed_at IS NULL RETURNING id, is_read;

-- name: RemoveSome :many
UPDATE notifications n SET removed_at = now(), revision = @revision
WHERE n.id IN (SELECT s.id FROM notifications s WHERE s.recipient_id = @recipient_id AND s.removed_at IS NULL LIMIT @most)
RETURNING n.id, n.is_read;

-- name: RecipientsOf :many
-- In id order, which is the order that inboxes are locked in.
SELECT DISTINCT recipient_id FROM (SELECT c.recipient_id FROM notification_causes c WHERE c.actor_id = @actor_id LIMIT @most) sample
ORDER BY recipient_id;

-- name: DeleteCausesBy :execrows
DELETE FROM notification_causes WHERE actor_id = @actor_id AND recipient_id = ANY (@recipients::bigint[]);

-- name: DeleteCausesFor :execrows
DELETE FROM notification_causes c WHERE c.recipient_id = @recipient_id
    AND c.actor_id IN (SELECT s.actor_id FROM notification_causes s WHERE s.recipient_id = @recipient_id LIMIT @most);
