-- name: LockFavorites :one
SELECT revision FROM favorite_lists WHERE user_id = @user_id FOR UPDATE;

-- name: SetFavoritesRevision :exec
UPDATE favorite_lists SET revision = @revision WHERE user_id = @user_id;

-- name: SavedFavorite :one
SELECT id, folder_id FROM favorites WHERE user_id = @user_id AND post_id = @post_id AND removed_at IS NULL;

-- name: SaveFavorite :exec
INSERT INTO favorites (user_id, post_id, folder_id, revision, published_at)
VALUES (@user_id, @post_id, @folder_id, @revision, (SELECT p.published_at FROM posts p WHERE p.id = @post_id))
ON CONFLICT (user_id, post_id) DO UPDATE
SET folder_id = excluded.folder_id, revision = excluded.revision, removed_at = NULL,
    saved_at = CASE WHEN favorites.removed_at IS NULL THEN favorites.saved_at ELSE excluded.saved_at END;

-- name: RemoveFavorite :exec
UPDATE favorites SET removed_at = now(), folder_id = NULL, revision = @revision WHERE id = @id;

-- name: CountMove :exec
UPDATE favorite_folders SET favorite_count = favorite_count + CASE WHEN id = sqlc.narg(entered)::bigint THEN 1 ELSE -1 END
WHERE id IN (sqlc.narg(entered)::bigint, sqlc.narg(vacated)::bigint);

-- name: OwnsFolder :one
SELECT EXISTS (SELECT FROM favorite_folders WHERE id = @id AND user_id = @user_id);

-- name: InsertFolder :one
INSERT INTO favorite_folders (user_id, name)
SELECT @user_id, @name WHERE (SELECT count(*) FROM favorite_folders f WHERE f.user_id = @user_id) < @most::integer
RETURNING id;

-- name: RenameFolder :exec
UPDATE favorite_folders SET name = @name WHERE id = @id;

-- name: EmptyFolder :execrows
UPDATE favorites SET folder_id = NULL, revision = @revision WHERE folder_id = @folder_id::bigint;

-- name: DeleteFolder :exec
DELETE FROM favorite_folders WHERE id = @id;
