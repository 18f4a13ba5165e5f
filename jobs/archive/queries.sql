-- name: Export :one
SELECT * FROM account_exports WHERE id = @id;

-- name: Finish :execrows
UPDATE account_exports SET status = @status WHERE id = @id;

-- name: Existing :many
SELECT id FROM account_exports WHERE id = ANY (@ids::bigint[]);

-- name: MediaOf :many
SELECT id, true_type FROM uploads WHERE user_id = @user_id AND status = 'READY' AND (post_id IS NOT NULL OR is_avatar) ORDER BY id;
