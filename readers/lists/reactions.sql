-- name: Likers :many
-- The bound on created_at alone admits the partial index. The planner would drop an IS NOT NULL, which always holds.
SELECT s.slot::integer AS slot, x.at::timestamptz AS at, x.id::bigint AS id
FROM page_starts(@parents::bigint[], @ats::timestamptz[], @ids::bigint[]) s, LATERAL (
    SELECT t.created_at AS at, t.user_id AS id FROM likes t
    WHERE t.post_id = s.parent AND t.created_at <= s.at AND (t.created_at, t.user_id) < (s.at, s.id)
    ORDER BY 1 DESC, 2 DESC LIMIT @most
) x ORDER BY 1, 2 DESC, 3 DESC;

-- name: Reposters :many
SELECT s.slot::integer AS slot, x.at::timestamptz AS at, x.id::bigint AS id
FROM page_starts(@parents::bigint[], @ats::timestamptz[], @ids::bigint[]) s, LATERAL (
    SELECT t.created_at AS at, t.user_id AS id FROM reposts t
    WHERE t.post_id = s.parent AND t.ended_at IS NULL AND t.created_at <= s.at AND (t.created_at, t.user_id) < (s.at, s.id)
    ORDER BY 1 DESC, 2 DESC LIMIT @most
) x ORDER BY 1, 2 DESC, 3 DESC;

-- name: Quotes :many
-- Grouped by author.
SELECT s.slot::integer AS slot, x.at::timestamptz AS at, x.id::bigint AS id, x.author_id::text AS group_name
FROM page_starts(@parents::bigint[], @ats::timestamptz[], @ids::bigint[]) s, LATERAL (
    SELECT t.published_at AS at, t.id AS id, t.author_id FROM posts t
    WHERE t.quoted_id = s.parent AND t.status = 'PUBLISHED' AND (t.published_at, t.id) < (s.at, s.id)
        AND t.author_id::text <> ALL ((SELECT groups_skipped(@skipping_slots::bigint[], @skipped_groups::text[], s.slot))::text[])
    ORDER BY 1 DESC, 2 DESC LIMIT @most
) x ORDER BY 1, 2 DESC, 3 DESC;
