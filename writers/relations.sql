-- name: LockPair :exec
-- In id order, so that two people acting on each other cannot deadlock.
SELECT FROM users WHERE id IN (@one::bigint, @other::bigint) ORDER BY id FOR NO KEY UPDATE;

-- name: InsertFollow :exec
-- A follow that needed no approval is accepted at the instant that it is made.
INSERT INTO follows (follower_id, followee_id, created_at, accepted_at)
VALUES (@follower_id, @followee_id, statement_timestamp(), CASE WHEN @accepted::boolean THEN statement_timestamp() END);

-- name: AcceptFollow :execrows
UPDATE follows SET accepted_at = clock_timestamp()
WHERE follower_id = @follower_id AND followee_id = @followee_id AND accepted_at IS NULL;

-- name: FollowAccepted :one
SELECT (accepted_at IS NOT NULL)::boolean FROM follows WHERE follower_id = @follower_id AND followee_id = @followee_id;

-- name: DeleteFollow :one
DELETE FROM follows WHERE follower_id = @follower_id AND followee_id = @followee_id
RETURNING (accepted_at IS NOT NULL)::boolean;

-- name: CountFollow :exec
UPDATE users
SET following_count = following_count + CASE WHEN id = @follower_id::bigint THEN @change::integer ELSE 0 END,
    follower_count = follower_count + CASE WHEN id = @followee_id::bigint THEN @change::integer ELSE 0 END
WHERE id IN (@follower_id::bigint, @followee_id::bigint);

-- name: InsertBlock :execrows
INSERT INTO blocks (blocker_id, blocked_id, blocker_followed, blocked_followed) VALUES (@blocker_id, @blocked_id,
    (SELECT accepted_at FROM follows WHERE follower_id = @blocker_id AND followee_id = @blocked_id) IS NOT NULL,
    (SELECT accepted_at FROM follows WHERE follower_id = @blocked_id AND followee_id = @blocker_id) IS NOT NULL)
ON CONFLICT DO NOTHING;

-- name: DeleteBlock :execrows
DELETE FROM blocks WHERE blocker_id = @blocker_id AND blocked_id = @blocked_id;

-- name: InsertMute :execrows
INSERT INTO mutes (muter_id, muted_id) VALUES (@muter_id, @muted_id) ON CONFLICT DO NOTHING;

-- name: DeleteMute :execrows
DELETE FROM mutes WHERE muter_id = @muter_id AND muted_id = @muted_id;
