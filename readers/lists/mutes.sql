-- name: MutedWords :many
SELECT phrase, ends_at FROM muted_words WHERE user_id = @user_id AND (ends_at > now()) IS NOT FALSE ORDER BY created_at DESC;

-- name: MutedThreads :many
SELECT root_id, created_at, ends_at FROM muted_threads
WHERE user_id = @user_id AND (ends_at > now()) IS NOT FALSE AND (created_at, root_id) < (@at::timestamptz, @root_id::bigint)
ORDER BY created_at DESC, root_id DESC LIMIT @most;
