-- name: LockInbox :one
SELECT user_id, revision, unread, stamp FROM inboxes WHERE user_id = @user_id FOR UPDATE;

-- name: LockFreeInboxes :many
SELECT user_id, revision, unread, stamp FROM inboxes WHERE user_id = ANY (@user_ids::bigint[]) FOR UPDATE SKIP LOCKED;

-- name: LogChanges :exec
-- Each inbox takes the revision, count and stamp of its last change.
WITH logged AS (
    INSERT INTO inbox_changes (user_id, revision, kind, notification_ids, unread, stamp, previous_stamp)
    SELECT c.user_id, c.revision, c.kind, c.notification_ids, c.unread, c.stamp, c.previous_stamp
    FROM json_populate_recordset(NULL::inbox_changes, @changes::json) c
    RETURNING user_id, revision, unread, stamp
)
UPDATE inboxes i
SET (revision, unread, stamp) = (SELECT l.revision, l.unread, l.stamp FROM logged l WHERE l.user_id = i.user_id ORDER BY l.revision DESC LIMIT 1)
WHERE i.user_id = ANY (ARRAY(SELECT user_id FROM logged));

-- name: PostParties :many
-- Here and below, an inner SELECT hides a list from the planner, which would otherwise plan anew for each short one.
SELECT p.id, p.author_id, p.mentions, coalesce(parent.author_id, 0)::bigint AS replied_to, coalesce(quoted.author_id, 0)::bigint AS quoted
FROM posts p LEFT JOIN posts parent ON parent.id = p.parent_id LEFT JOIN posts quoted ON quoted.id = p.quoted_id
WHERE p.id = ANY ((SELECT @ids::bigint[])::bigint[]);

-- name: Moderators :many
SELECT user_id FROM community_members WHERE community_id = @community_id AND role <> 'MEMBER' AND role IN ('OWNER', 'MODERATOR');

-- name: Members :many
SELECT user_id, role FROM merchant_members WHERE merchant_id = @merchant_id;

-- name: AdmittedBy :many
SELECT admitted_by::bigint FROM community_members WHERE community_id = @community_id AND user_id = @user_id AND admitted_by IS NOT NULL;

-- name: InvitedBy :many
SELECT invited_by FROM community_invitations WHERE community_id = @community_id AND user_id = @user_id;

-- name: Reporters :many
SELECT DISTINCT reporter_id FROM report_filings WHERE report_id = @report_id AND reporter_id > 0;

-- name: LockParties :many
-- In id order, as every lock on several people is taken.
SELECT id FROM users WHERE id = ANY ((SELECT @ids::bigint[])::bigint[]) AND status <> 'DELETED' ORDER BY id FOR KEY SHARE;

-- name: FreshCauses :many
-- Returns the causes that still hold and are not yet recorded, each with its index from 1.
-- It also returns those that were recorded while their post was hidden, with its version then.
WITH reported AS MATERIALIZED (
    SELECT c.*, cause_occasion(c.kind, c.recipient, c.actor, c.target) AS occasion
    FROM (
        SELECT generate_subscripts(@kinds::text[], 1) AS place, unnest(@kinds::text[])::notification_kind AS kind,
            unnest(@recipients::bigint[]) AS recipient, unnest(@actors::bigint[]) AS actor, unnest(@targets::bigint[]) AS target
    ) c
)
SELECT c.place::integer AS place, c.occasion::bigint AS occasion,
    ((SELECT true FROM mutes WHERE muter_id = c.recipient AND muted_id = c.actor)
        OR (SELECT true FROM blocks WHERE blocker_id = c.recipient AND blocked_id = c.actor)
        OR (SELECT true FROM blocks WHERE blocker_id = c.actor AND blocked_id = c.recipient)
        OR (SELECT u.status <> 'ACTIVE' FROM users u WHERE u.id = c.actor)) IS TRUE AS silenced,
    coalesce(wanted.inbox, true)::boolean AS wants_inbox,
    (coalesce(wanted.push, true) AND (@has_own_sender::boolean OR EXISTS (SELECT FROM push_devices d WHERE d.user_id = c.recipient OFFSET 0)))::boolean AS wants_push,
    coalesce(known.hidden_at_version, 0)::bigint AS hidden_at_version,
    coalesce((SELECT n.id FROM notifications n
        WHERE (n.recipient_id, n.kind, n.target_id) = (c.recipient, c.kind, c.target) AND NOT n.is_read AND n.removed_at IS NULL
            AND n.arrived_revision - read_through(c.recipient) > 0 -- written so that the planner uses the index by target
        LIMIT 1), 0)::bigint AS unread_id
FROM reported c
LEFT JOIN LATERAL (
    SELECT true AS is_recorded, k.hidden_at_version FROM notification_causes k
    WHERE (k.recipient_id, k.actor_id, k.kind, k.target_id, k.occasion) = (c.recipient, c.actor, c.kind, c.target, c.occasion) OFFSET 0
) known ON true
LEFT JOIN wanted_by(c.recipient, c.kind, c.actor) wanted ON true
WHERE c.occasion IS NOT NULL AND (known.is_recorded IS NULL OR known.hidden_at_version IS NOT NULL)
ORDER BY c.place;

-- name: InsertNotifications :many
-- They are filled in by Recount.
INSERT INTO notifications (recipient_id, kind, target_id, revision, arrived_revision, occurred_at)
SELECT unnest(@recipients::bigint[]), unnest(@kinds::text[])::notification_kind, unnest(@targets::bigint[]), 0, 0, now()
RETURNING id, recipient_id, kind, target_id;

-- name: RecordCauses :exec
-- It overwrites, so it takes only what FreshCauses has returned under the same locks.
INSERT INTO notification_causes (recipient_id, actor_id, kind, target_id, occasion, occurred_at, hidden_at_version, notification_id, revision)
SELECT c.recipient_id, c.actor_id, c.kind, c.target_id, c.occasion, c.occurred_at, c.hidden_at_version, c.notification_id, c.revision
FROM json_populate_recordset(NULL::notification_causes, @causes::json) c
ON CONFLICT (recipient_id, actor_id, kind, target_id, occasion) DO UPDATE
SET occurred_at = excluded.occurred_at, hidden_at_version = excluded.hidden_at_version, notification_id = excluded.notification_id, revision = excluded.revision;

-- name: DetachCauses :many
WITH attached AS MATERIALIZED (
    SELECT c.notification_id FROM notification_causes c
    WHERE c.actor_id = @actor_id AND c.recipient_id = @recipient_id AND c.notification_id IS NOT NULL AND c.revision <= @up_to
    ORDER BY c.notification_id LIMIT @most
), detach AS (
    UPDATE notification_causes c SET notification_id = NULL
    WHERE c.actor_id = @actor_id AND c.recipient_id = @recipient_id AND c.notification_id = ANY (ARRAY(SELECT notification_id FROM attached))
)
SELECT notification_id::bigint FROM attached;

-- name: Recount :many
-- Applies added or withdrawn actors. More actors are stored than the three that are shown, since some may be hidden by the time they are read.
UPDATE notifications n
SET actor_count = actor_count + change.actors,
    revision = change.revision,
    arrived_revision = CASE WHEN change.actors > 0 THEN change.revision ELSE arrived_revision END,
    removed_at = CASE WHEN actor_count + change.actors = 0 THEN now() END,
    occurred_at = coalesce((SELECT max(c.occurred_at) FROM notification_causes c WHERE c.notification_id = n.id), n.occurred_at),
    latest_actor_ids = ARRAY(
        SELECT c.actor_id FROM notification_causes c WHERE c.notification_id = n.id
        ORDER BY c.occurred_at DESC, c.actor_id DESC LIMIT 12)
FROM (SELECT unnest((SELECT @ids::bigint[])) AS id, unnest((SELECT @actors::integer[])) AS actors, unnest((SELECT @revisions::bigint[])) AS revision) change
WHERE n.id = change.id AND n.removed_at IS NULL
RETURNING n.id, n.is_read, n.actor_count;

-- name: CountOwn :one
SELECT count(*)::integer FROM notifications WHERE recipient_id = @recipient_id AND id = ANY (@ids::bigint[]);

-- name: MarkRead :many
UPDATE notifications SET is_read = true, revision = @revision
WHERE recipient_id = @recipient_id AND id = ANY (@ids::bigint[]) AND NOT is_read AND removed_at IS NULL
RETURNING id;

-- name: MarkReadUpTo :many
UPDATE notifications SET is_read = true, revision = @revision
WHERE id = ANY (ARRAY(
    SELECT n.id FROM notifications n
    WHERE n.recipient_id = @recipient_id AND n.arrived_revision <= @up_to AND NOT n.is_read AND n.removed_at IS NULL
    ORDER BY n.arrived_revision LIMIT @most
))
RETURNING id;

-- name: UnreadAbout :many
SELECT id FROM notifications WHERE target_id = ANY (@posts::bigint[]) AND is_about_a_post(kind) AND NOT is_read AND removed_at IS NULL;

-- name: UnreadAboutCommunities :many
SELECT id FROM notifications
WHERE target_id = ANY (@communities::bigint[]) AND kind IN ('JOIN_REQUEST', 'JOIN_ACCEPTED', 'COMMUNITY_INVITATION') AND NOT is_read AND removed_at IS NULL;

-- name: UnreadCausedBy :many
SELECT n.id
FROM (SELECT unnest(@recipients::bigint[]) AS recipient, unnest(@actors::bigint[]) AS actor, unnest(@kinds::text[])::notification_kind AS kind) asked
JOIN notification_causes c ON (c.recipient_id, c.actor_id, c.kind) = (asked.recipient, asked.actor, asked.kind)
JOIN notifications n ON n.id = c.notification_id
WHERE NOT n.is_read AND n.removed_at IS NULL;

-- name: UnreadOfRecipient :many
SELECT arrived_revision AS key, id FROM notifications
WHERE recipient_id = @recipient_id AND NOT is_read AND removed_at IS NULL AND (arrived_revision, id) > (@after_key::bigint, @after_id::bigint)
ORDER BY arrived_revision, id LIMIT @most;

-- name: NotificationsOfActor :many
SELECT recipient_id AS key, notification_id::bigint AS id FROM notification_causes
WHERE actor_id = @actor_id AND notification_id IS NOT NULL AND (recipient_id, notification_id) > (@after_key::bigint, @after_id::bigint)
ORDER BY recipient_id, notification_id LIMIT @most;

-- name: UnreadAmong :many
-- Of some notifications, the unread ones, except those that a sweep is about to remove or mark.
SELECT n.id, n.recipient_id, n.kind, n.target_id, has_live_cause(n.id)::boolean AS has_live_cause FROM notifications n
WHERE n.id = ANY (@ids::bigint[]) AND (SELECT NOT shown.is_read FROM inbox_of(n.recipient_id) shown WHERE shown.id = n.id);

-- name: WithUnread :many
SELECT user_id FROM inboxes WHERE user_id = ANY (@user_ids::bigint[]) AND unread > 0;

-- name: Remove :many
UPDATE notifications SET removed_at = now(), latest_actor_ids = '{}', revision = @revision
WHERE id = ANY (@ids::bigint[]) AND removed_at IS NULL RETURNING id, is_read;

-- name: Latest :many
SELECT id, occurred_at, kind, target_id FROM notifications
WHERE recipient_id = @recipient_id AND removed_at IS NULL AND (occurred_at, id) < (@at::timestamptz, @id::bigint)
ORDER BY occurred_at DESC, id DESC LIMIT @most;

-- name: RemoveSome :many
UPDATE notifications n SET removed_at = now(), revision = @revision
WHERE n.id IN (SELECT s.id FROM notifications s WHERE s.recipient_id = @recipient_id AND s.removed_at IS NULL LIMIT @most)
RETURNING n.id, n.is_read;

-- name: RecipientsOf :many
-- In id order, which is the order that inboxes are locked in.
SELECT DISTINCT recipient_id FROM (
    SELECT c.recipient_id FROM notification_causes c WHERE c.actor_id = @actor_id AND c.notification_id IS NOT NULL LIMIT @most
) sample
ORDER BY recipient_id;

-- name: DeleteCausesBy :execrows
DELETE FROM notification_causes WHERE (recipient_id, actor_id, kind, target_id, occasion) IN (
    SELECT s.recipient_id, s.actor_id, s.kind, s.target_id, s.occasion FROM notification_causes s WHERE s.actor_id = @actor_id LIMIT @most
);

-- name: DeleteCausesFor :execrows
DELETE FROM notification_causes WHERE (recipient_id, actor_id, kind, target_id, occasion) IN (
    SELECT s.recipient_id, s.actor_id, s.kind, s.target_id, s.occasion FROM notification_causes s WHERE s.recipient_id = @recipient_id LIMIT @most
);

-- name: AddSweep :exec
INSERT INTO sweeps (target, scope, subject_id, actor_id, revision) VALUES ('INBOXES', @scope, @subject_id, @actor_id, @revision);
