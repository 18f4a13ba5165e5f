-- name: Upload :one
SELECT user_id, status, problem, true_type, thumbnail_type FROM uploads WHERE id = @id;
