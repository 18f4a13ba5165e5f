-- name: InboxState :one
SELECT revision, unread FROM inboxes WHERE user_id = @user_id;

-- name: InboxChangesAfter :many
SELECT revision, kind, notification_ids, unread FROM inbox_changes
WHERE user_id = @user_id AND revision > @revision AND revision <= @up_to ORDER BY revision LIMIT @most;
