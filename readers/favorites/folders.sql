-- name: FoldersOf :many
SELECT id, name, favorite_count FROM favorite_folders WHERE user_id = @user_id ORDER BY created_at, id;
