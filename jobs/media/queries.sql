-- name: Upload :one
SELECT * FROM uploads WHERE id = @id;

-- name: CountCrashes :exec
UPDATE uploads SET crashes = crashes + @change WHERE id = @id;

-- name: Finish :exec
UPDATE uploads SET status = @status, problem = @problem, true_type = @true_type, thumbnail_type = @thumbnail_type, width = @width, height = @height, blurhash = @blurhash
WHERE id = @id AND status = 'PROCESSING';

-- name: UpdatePost :many
-- It is no edit, so the post keeps its audience and its time of editing.
UPDATE posts p SET version = p.version + 1, media = (
    SELECT jsonb_agg(CASE WHEN m.item ->> 'uploadId' = @upload::text THEN m.item || jsonb_strip_nulls(@found::jsonb) ELSE m.item END ORDER BY m.place)
    FROM jsonb_array_elements(p.media) WITH ORDINALITY AS m (item, place))
WHERE p.id = @post_id AND p.media @> jsonb_build_array(jsonb_build_object('uploadId', @upload::text, 'status', 'PROCESSING'))
RETURNING p.version;

-- name: ReleaseAvatar :exec
UPDATE uploads SET is_avatar = false WHERE id = @id;

-- name: ClearAvatar :many
UPDATE users SET avatar_url = NULL, version = version + 1 WHERE id = @user_id AND avatar_url = @upload::text RETURNING version;
