-- name: Visits :many
SELECT id, post_id, viewed_at FROM visits
WHERE user_id = @user_id AND viewed_at >= @since AND (viewed_at, post_id) < (@at::timestamptz, @post_id::bigint)
ORDER BY viewed_at DESC, post_id DESC LIMIT @most;
