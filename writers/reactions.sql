-- name: InsertLike :execrows
INSERT INTO likes (user_id, post_id) VALUES (@user_id, @post_id) ON CONFLICT DO NOTHING;

-- name: DeleteLike :execrows
DELETE FROM likes WHERE user_id = @user_id AND post_id = @post_id;

-- name: InsertRepost :execrows
INSERT INTO reposts (user_id, post_id) VALUES (@user_id, @post_id) ON CONFLICT DO NOTHING;

-- name: EndRepost :execrows
UPDATE reposts SET ended_at = clock_timestamp() WHERE user_id = @user_id AND post_id = @post_id AND ended_at IS NULL;

-- name: Count :one
-- Returns the post's version, for the event.
INSERT INTO post_counts (post_id, slot, likes, replies, reposts) VALUES (@post_id, count_slot(@user_id::bigint), @likes, @replies, @reposts)
ON CONFLICT (post_id, slot) DO UPDATE
SET likes = post_counts.likes + excluded.likes, replies = post_counts.replies + excluded.replies, reposts = post_counts.reposts + excluded.reposts
RETURNING (SELECT version FROM posts WHERE id = post_counts.post_id)::bigint;
