-- name: IsSuspended :one
SELECT (EXISTS (SELECT FROM users WHERE subject = @subject::text AND status = 'SUSPENDED')
    OR EXISTS (SELECT FROM suspended_subjects WHERE digest = subject_digest(@subject::text)))::boolean;

-- name: FollowersAmong :many
-- A condition on accepted_at in the inner query would let the planner scan all of the viewer's followers.
SELECT follower_id FROM (
    SELECT follower_id, accepted_at FROM follows
    WHERE followee_id = (SELECT id FROM users WHERE subject = @subject::text) AND follower_id = ANY (@ids::bigint[]) OFFSET 0
) asked WHERE accepted_at IS NOT NULL;
