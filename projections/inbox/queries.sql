-- name: InboxOwners :many
SELECT user_id FROM inboxes WHERE user_id > @after AND revision > 0 ORDER BY user_id LIMIT @most;

-- name: Revisions :many
SELECT user_id, revision FROM inboxes WHERE user_id = ANY (@users::bigint[]);

-- name: ChangedSince :many
SELECT n.* FROM (SELECT unnest(@users::bigint[]) AS user_id, unnest(@since::bigint[]) AS revision) inbox
JOIN notifications n ON n.recipient_id = inbox.user_id AND n.revision > inbox.revision;

-- name: Newest :many
SELECT * FROM notifications
WHERE recipient_id = @recipient_id AND removed_at IS NULL AND (occurred_at, id) < (@at::timestamptz, @id::bigint)
ORDER BY occurred_at DESC, id DESC LIMIT @most;

-- name: ByID :many
SELECT * FROM notifications WHERE recipient_id = @recipient_id AND id = ANY (@ids::bigint[]) AND removed_at IS NULL;
