-- name: CommunitiesByID :many
SELECT c.id, c.slug, c.name, c.description, c.is_private, c.member_count,
    coalesce(CASE WHEN m.joined_at IS NOT NULL THEN m.role::text END, '')::text AS viewer_role,
    (m.id IS NOT NULL AND m.joined_at IS NULL)::boolean AS requested,
    (m.id IS NOT NULL AND (SELECT u.status FROM users u WHERE u.id = @viewer) = 'ACTIVE')::boolean AS viewer_is_active, c.is_taken_down,
    EXISTS (SELECT FROM community_invitations i WHERE i.user_id = @viewer AND i.community_id = c.id OFFSET 0) AS invited,
    EXISTS (SELECT FROM sanctions s WHERE s.user_id = @viewer AND s.kind = 'BAN' AND s.community_id = c.id OFFSET 0) AS banned
FROM communities c LEFT JOIN community_members m ON m.community_id = c.id AND m.user_id = @viewer
WHERE c.id = ANY (@ids::bigint[]) AND NOT c.is_closed AND (NOT c.is_taken_down OR @is_admin::boolean);

-- name: CommunityIDsBySlug :many
SELECT id FROM communities WHERE lower(slug) = ANY (@slugs::text[]) AND NOT is_closed;

-- name: Roles :many
SELECT m.community_id, m.user_id, m.role
FROM (SELECT unnest(@communities::bigint[]) AS community_id, unnest(@users::bigint[]) AS user_id) wanted
JOIN community_members m ON m.community_id = wanted.community_id AND m.user_id = wanted.user_id;

-- name: CommunitiesJoined :many
SELECT s.slot::integer AS slot, x.at::timestamptz AS at, x.id::bigint AS id
FROM page_starts(@parents::bigint[], @ats::timestamptz[], @ids::bigint[]) s, LATERAL (
    SELECT t.joined_at AS at, t.community_id AS id FROM community_members t
    WHERE t.user_id = s.parent AND t.joined_at IS NOT NULL AND (t.joined_at, t.community_id) < (s.at, s.id)
    ORDER BY 1 DESC, 2 DESC LIMIT @most
) x ORDER BY 1, 2 DESC, 3 DESC;

-- name: CommunitiesModerated :many
SELECT s.slot::integer AS slot, x.at::timestamptz AS at, x.id::bigint AS id
FROM page_starts(@parents::bigint[], @ats::timestamptz[], @ids::bigint[]) s, LATERAL (
    SELECT t.joined_at AS at, t.community_id AS id FROM community_members t
    WHERE t.user_id = s.parent AND t.joined_at IS NOT NULL AND t.role <> 'MEMBER' AND (t.joined_at, t.community_id) < (s.at, s.id)
    ORDER BY 1 DESC, 2 DESC LIMIT @most
) x ORDER BY 1, 2 DESC, 3 DESC;

-- name: Members :many
SELECT s.slot::integer AS slot, x.at::timestamptz AS at, x.id::bigint AS id
FROM page_starts(@parents::bigint[], @ats::timestamptz[], @ids::bigint[]) s, LATERAL (
    SELECT t.joined_at AS at, t.user_id AS id FROM community_members t
    WHERE t.community_id = s.parent AND t.joined_at IS NOT NULL AND (t.joined_at, t.user_id) > (s.at, s.id)
    ORDER BY 1, 2 LIMIT @most
) x ORDER BY 1, 2, 3;

-- name: JoinRequests :many
SELECT s.slot::integer AS slot, x.at::timestamptz AS at, x.id::bigint AS id
FROM page_starts(@parents::bigint[], @ats::timestamptz[], @ids::bigint[]) s, LATERAL (
    SELECT t.created_at AS at, t.user_id AS id FROM community_members t
    WHERE t.community_id = s.parent AND t.joined_at IS NULL AND (t.created_at, t.user_id) > (s.at, s.id)
    ORDER BY 1, 2 LIMIT @most
) x ORDER BY 1, 2, 3;

-- name: InvitedUsers :many
SELECT s.slot::integer AS slot, x.at::timestamptz AS at, x.id::bigint AS id
FROM page_starts(@parents::bigint[], @ats::timestamptz[], @ids::bigint[]) s, LATERAL (
    SELECT t.created_at AS at, t.user_id AS id FROM community_invitations t
    WHERE t.community_id = s.parent AND (t.created_at, t.user_id) > (s.at, s.id)
    ORDER BY 1, 2 LIMIT @most
) x ORDER BY 1, 2, 3;

-- name: Invitations :many
SELECT s.slot::integer AS slot, x.at::timestamptz AS at, x.id::bigint AS id
FROM page_starts(@parents::bigint[], @ats::timestamptz[], @ids::bigint[]) s, LATERAL (
    SELECT t.created_at AS at, t.community_id AS id FROM community_invitations t
    WHERE t.user_id = s.parent AND (t.created_at, t.community_id) < (s.at, s.id)
    ORDER BY 1 DESC, 2 DESC LIMIT @most
) x ORDER BY 1, 2 DESC, 3 DESC;

-- name: RootsByCommunity :many
-- Grouped by author.
SELECT s.slot::integer AS slot, x.at::timestamptz AS at, x.id::bigint AS id, x.author_id::text AS group_name
FROM page_starts(@parents::bigint[], @ats::timestamptz[], @ids::bigint[]) s, LATERAL (
    SELECT t.published_at AS at, t.id AS id, t.author_id FROM posts t
    WHERE t.community_id = s.parent AND t.status = 'PUBLISHED' AND t.root_id IS NULL AND (t.published_at, t.id) < (s.at, s.id)
        AND t.author_id::text <> ALL ((SELECT groups_skipped(@skipping_slots::bigint[], @skipped_groups::text[], s.slot))::text[])
    ORDER BY 1 DESC, 2 DESC LIMIT @most
) x ORDER BY 1, 2 DESC, 3 DESC;
