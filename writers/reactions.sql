-- name: InsertLike :execrows
INSERT INTO likes (user_id, post_id) VALUES (@user_id, @post_id) ON CONFLICT DO NOTHING;

-- name: DeleteLike :execrows
DELETE FROM likes WHERE user_id = @user_id AND post_id = @post_id;

-- name: CountReaction :one
-- Returns the post's version, for the event.
INSERT INTO post_counts (post_id, slot, likes) VALUES (@post_id, mod(@user_id::bigint, 16), @likes)
ON CONFLICT (post_id, slot) DO UPDATE SET likes = post_counts.likes + excluded.likes
RETURNING (SELECT version FROM posts WHERE id = post_counts.post_id)::bigint;
