-- name: Followers :many
SELECT s.slot::integer AS slot, x.at::timestamptz AS at, x.id::bigint AS id
FROM page_starts(@parents::bigint[], @ats::timestamptz[], @ids::bigint[]) s, LATERAL (
    SELECT t.accepted_at AS at, t.follower_id AS id FROM follows t
    WHERE t.followee_id = s.parent AND t.accepted_at IS NOT NULL AND (t.accepted_at, t.follower_id) < (s.at, s.id)
    ORDER BY 1 DESC, 2 DESC LIMIT @most
) x ORDER BY 1, 2 DESC, 3 DESC;

-- name: Following :many
SELECT s.slot::integer AS slot, x.at::timestamptz AS at, x.id::bigint AS id
FROM page_starts(@parents::bigint[], @ats::timestamptz[], @ids::bigint[]) s, LATERAL (
    SELECT t.accepted_at AS at, t.followee_id AS id FROM follows t
    WHERE t.follower_id = s.parent AND t.accepted_at IS NOT NULL AND (t.accepted_at, t.followee_id) < (s.at, s.id)
    ORDER BY 1 DESC, 2 DESC LIMIT @most
) x ORDER BY 1, 2 DESC, 3 DESC;

-- name: FollowRequests :many
SELECT s.slot::integer AS slot, x.at::timestamptz AS at, x.id::bigint AS id
FROM page_starts(@parents::bigint[], @ats::timestamptz[], @ids::bigint[]) s, LATERAL (
    SELECT t.created_at AS at, t.follower_id AS id FROM follows t
    WHERE t.followee_id = s.parent AND t.accepted_at IS NULL AND (t.created_at, t.follower_id) < (s.at, s.id)
    ORDER BY 1 DESC, 2 DESC LIMIT @most
) x ORDER BY 1, 2 DESC, 3 DESC;

-- name: Blocked :many
SELECT s.slot::integer AS slot, x.at::timestamptz AS at, x.id::bigint AS id
FROM page_starts(@parents::bigint[], @ats::timestamptz[], @ids::bigint[]) s, LATERAL (
    SELECT t.created_at AS at, t.blocked_id AS id FROM blocks t
    WHERE t.blocker_id = s.parent AND (t.created_at, t.blocked_id) < (s.at, s.id)
    ORDER BY 1 DESC, 2 DESC LIMIT @most
) x ORDER BY 1, 2 DESC, 3 DESC;

-- name: Muted :many
SELECT s.slot::integer AS slot, x.at::timestamptz AS at, x.id::bigint AS id
FROM page_starts(@parents::bigint[], @ats::timestamptz[], @ids::bigint[]) s, LATERAL (
    SELECT t.created_at AS at, t.muted_id AS id FROM mutes t
    WHERE t.muter_id = s.parent AND (t.created_at, t.muted_id) < (s.at, s.id)
    ORDER BY 1 DESC, 2 DESC LIMIT @most
) x ORDER BY 1, 2 DESC, 3 DESC;

-- name: RootsByAuthor :many
-- Grouped by visibility.
SELECT s.slot::integer AS slot, x.at::timestamptz AS at, x.id::bigint AS id, x.visibility::text AS group_name
FROM page_starts(@parents::bigint[], @ats::timestamptz[], @ids::bigint[]) s, LATERAL (
    SELECT t.published_at AS at, t.id AS id, t.visibility FROM posts t
    WHERE t.author_id = s.parent AND t.status = 'PUBLISHED' AND t.root_id IS NULL AND (t.published_at, t.id) < (s.at, s.id)
        AND t.visibility::text <> ALL ((SELECT groups_skipped(@skipping_slots::bigint[], @skipped_groups::text[], s.slot))::text[])
    ORDER BY 1 DESC, 2 DESC LIMIT @most
) x ORDER BY 1, 2 DESC, 3 DESC;

-- name: PostsByAuthor :many
-- Replies are in no group, since each thread has its own audience.
SELECT s.slot::integer AS slot, x.at::timestamptz AS at, x.id::bigint AS id, x.visibility::text AS group_name
FROM page_starts(@parents::bigint[], @ats::timestamptz[], @ids::bigint[]) s, LATERAL (
    (SELECT t.published_at AS at, t.id AS id, t.visibility::text AS visibility FROM posts t
    WHERE t.author_id = s.parent AND t.status = 'PUBLISHED' AND t.root_id IS NULL AND (t.published_at, t.id) < (s.at, s.id)
        AND t.visibility::text <> ALL ((SELECT groups_skipped(@skipping_slots::bigint[], @skipped_groups::text[], s.slot))::text[])
    ORDER BY 1 DESC, 2 DESC LIMIT @most)
    UNION ALL
    (SELECT t.published_at, t.id, '' FROM posts t
    WHERE t.author_id = s.parent AND t.status = 'PUBLISHED' AND t.root_id IS NOT NULL AND (t.published_at, t.id) < (s.at, s.id)
    ORDER BY 1 DESC, 2 DESC LIMIT @most)
) x ORDER BY 1, 2 DESC, 3 DESC;

-- name: RepostsByUser :many
-- The bound on created_at alone admits the partial index, as in Likers.
SELECT s.slot::integer AS slot, x.at::timestamptz AS at, x.id::bigint AS id
FROM page_starts(@parents::bigint[], @ats::timestamptz[], @ids::bigint[]) s, LATERAL (
    SELECT t.created_at AS at, t.post_id AS id FROM reposts t
    WHERE t.user_id = s.parent AND t.ended_at IS NULL AND t.created_at <= s.at AND (t.created_at, t.post_id) < (s.at, s.id)
    ORDER BY 1 DESC, 2 DESC LIMIT @most
) x ORDER BY 1, 2 DESC, 3 DESC;
