-- name: Export :one
SELECT * FROM account_exports WHERE id = @id;

-- name: Finish :execrows
UPDATE account_exports SET status = @status WHERE id = @id;

-- name: Existing :many
SELECT id FROM account_exports WHERE id = ANY (@ids::bigint[]);
