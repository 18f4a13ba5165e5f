-- name: UserAudiences :many
SELECT id, (status = 'ACTIVE')::boolean AS is_shown_to_anyone, audience_revision, follower_count, follower_revision FROM users WHERE id = ANY (@ids::bigint[]);

-- name: IsBeingSwept :one
SELECT EXISTS (SELECT FROM sweeps WHERE target = 'SEARCH' AND created_at <= @up_to);

-- name: ViewerAudiences :many
-- The audiences that the viewer is in. `since` is 0 unless they entered one without approval, and it was once private.
(SELECT 'FOLLOWERS'::visibility AS audience, f.followee_id AS id, false AS moderates,
    (CASE WHEN f.accepted_at <= f.created_at AND (SELECT u.was_opened FROM users u WHERE u.id = f.followee_id)
        THEN extract(epoch FROM f.accepted_at) * 1000000 ELSE 0 END)::bigint AS since
FROM follows f WHERE f.follower_id = @viewer AND f.accepted_at IS NOT NULL LIMIT @most)
UNION ALL
(SELECT 'COMMUNITY', m.community_id, m.role IN ('OWNER', 'MODERATOR'),
    (CASE WHEN m.role = 'MEMBER' AND coalesce(m.admitted_by, m.user_id) = m.user_id AND EXISTS (SELECT FROM community_openings o WHERE o.community_id = m.community_id)
        THEN extract(epoch FROM m.joined_at) * 1000000 ELSE 0 END)::bigint
FROM community_members m WHERE m.user_id = @viewer AND m.joined_at IS NOT NULL LIMIT @most);

-- name: BlockedAndMuted :one
SELECT ARRAY((SELECT blocked_id FROM blocks WHERE blocker_id = @viewer::bigint LIMIT @most::integer)
        UNION ALL (SELECT blocker_id FROM blocks WHERE blocked_id = @viewer::bigint LIMIT @most::integer))::bigint[] AS blocked,
    ARRAY(SELECT muted_id FROM mutes WHERE muter_id = @viewer::bigint LIMIT @most::integer)::bigint[] AS muted,
    ARRAY(SELECT community_id FROM sanctions WHERE user_id = @viewer::bigint AND kind = 'BAN' LIMIT @most::integer)::bigint[] AS banned_from;

-- name: Followed :many
SELECT followee_id FROM follows WHERE follower_id = @viewer AND (accepted_at IS NOT NULL OR @with_requests::boolean) LIMIT @most;

-- name: FollowsOfFollows :many
-- The latest follows of the viewer's latest follows. The viewer may read each of those lists.
SELECT far.followee_id AS id, count(*)::integer AS ways FROM (
    SELECT f.followee_id FROM follows f WHERE f.follower_id = @viewer AND f.accepted_at IS NOT NULL ORDER BY f.accepted_at DESC LIMIT 50
) near, LATERAL (
    SELECT f.followee_id FROM follows f WHERE f.follower_id = near.followee_id AND f.accepted_at IS NOT NULL ORDER BY f.accepted_at DESC LIMIT 20
) far
WHERE (SELECT u.status FROM users u WHERE u.id = near.followee_id) = 'ACTIVE' GROUP BY far.followee_id;

-- name: CommunityIDs :many
SELECT id FROM communities WHERE id > @after ORDER BY id LIMIT @most;

-- name: Communities :many
SELECT id, version, slug, name, description, member_count, (is_closed OR is_taken_down)::boolean AS is_gone FROM communities WHERE id = ANY (@ids::bigint[]);
