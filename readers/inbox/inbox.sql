-- name: InboxState :one
SELECT i.revision, i.stamp, is_checked(@table_name::text)::boolean AS checked,
    EXISTS (SELECT FROM sweeps s WHERE s.subject_id = i.user_id AND s.scope IN ('WITHDRAWAL', 'READ', 'MUTED')) AS is_being_swept
FROM inboxes i WHERE i.user_id = @user_id;

-- name: NotWithdrawn :many
-- In one statement, so that a sweep which ends meanwhile is seen either as waiting or by its work.
SELECT n.id FROM notifications n
WHERE n.id = ANY (@ids::bigint[]) AND n.removed_at IS NULL AND NOT EXISTS (SELECT FROM sweeps WHERE subject_id = @user_id AND scope = 'MUTED');

-- name: InboxPositions :many
SELECT user_id, revision, stamp FROM inboxes WHERE user_id = ANY (@user_ids::bigint[]);

-- name: StoredUnread :one
SELECT unread FROM inboxes WHERE user_id = @user_id;

-- name: Unread :many
-- is_live is false for one that a sweep is about to remove, or whose causes are all gone.
SELECT n.kind, n.target_id,
    (EXISTS (SELECT FROM inbox_of(@user_id) listed WHERE listed.id = n.id OFFSET 0) AND has_live_cause(n.id))::boolean AS is_live
FROM notifications n
WHERE n.recipient_id = @user_id AND NOT n.is_read AND n.removed_at IS NULL AND n.arrived_revision > (SELECT read_through(@user_id))
ORDER BY n.arrived_revision LIMIT @most;

-- name: WithoutLiveCause :many
SELECT id::bigint FROM (SELECT unnest(@ids::bigint[]) AS id) asked WHERE NOT has_live_cause(id);

-- name: InboxChangesAfter :many
SELECT revision, stamp, previous_stamp, kind, notification_ids, unread FROM inbox_changes
WHERE user_id = @user_id AND revision > @revision AND revision <= @up_to ORDER BY revision LIMIT @most;

-- name: Preferences :many
SELECT kind, inbox, push, only_followed AS only_from_followed FROM notification_preferences WHERE user_id = @user_id;
