-- name: ExportOf :many
SELECT e.* FROM account_exports e JOIN users u ON u.id = e.user_id WHERE e.user_id = @user_id AND e.expires_at > now() AND u.status <> 'DELETED';
