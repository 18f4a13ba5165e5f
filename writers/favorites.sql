-- name: LockFavorites :one
SELECT revision FROM favorite_lists WHERE user_id = @user_id FOR UPDATE;

-- name: SetFavoritesRevision :exec
UPDATE favorite_lists SET revision = @revision WHERE user_id = @user_id;

-- name: SaveFavorite :execrows
INSERT INTO favorites (user_id, post_id, revision) VALUES (@user_id, @post_id, @revision)
ON CONFLICT (user_id, post_id) DO UPDATE SET revision = excluded.revision, saved_at = excluded.saved_at, removed_at = NULL
WHERE favorites.removed_at IS NOT NULL;

-- name: RemoveFavorite :one
UPDATE favorites SET removed_at = now(), revision = @revision
WHERE user_id = @user_id AND post_id = @post_id AND removed_at IS NULL
RETURNING id;
