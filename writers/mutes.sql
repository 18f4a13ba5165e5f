-- name: LockMutes :exec
-- It makes the counts below exact.
SELECT FROM users WHERE id = @id FOR NO KEY UPDATE;

-- name: MuteWord :exec
INSERT INTO muted_words (user_id, folded, phrase, ends_at) VALUES (@user_id, @folded, @phrase, @ends_at)
ON CONFLICT (user_id, folded) DO UPDATE SET phrase = excluded.phrase, ends_at = excluded.ends_at;

-- name: UnmuteWord :exec
DELETE FROM muted_words WHERE user_id = @user_id AND folded = @folded;

-- name: MuteThread :exec
INSERT INTO muted_threads (user_id, root_id, ends_at) VALUES (@user_id, @root_id, @ends_at)
ON CONFLICT (user_id, root_id) DO UPDATE SET ends_at = excluded.ends_at;

-- name: UnmuteThread :exec
DELETE FROM muted_threads WHERE user_id = @user_id AND root_id = (SELECT coalesce(p.root_id, p.id) FROM posts p WHERE p.id = @post_id);

-- name: DropEndedMutes :exec
WITH words AS (DELETE FROM muted_words w WHERE w.user_id = @user_id AND w.ends_at <= now())
DELETE FROM muted_threads t WHERE t.user_id = @user_id AND t.ends_at <= now();

-- name: CountMutes :one
SELECT (SELECT count(*) FROM muted_words w WHERE w.user_id = @user_id)::integer AS words,
    (SELECT count(*) FROM muted_threads t WHERE t.user_id = @user_id)::integer AS threads;
