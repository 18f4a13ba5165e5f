-- name: Replies :many
-- Grouped by author. A reply that has replies is never skipped, since it may be needed as a placeholder.
SELECT s.slot::integer AS slot, x.at::timestamptz AS at, x.id::bigint AS id, x.author_id::text AS group_name
FROM page_starts(@parents::bigint[], @ats::timestamptz[], @ids::bigint[]) s, LATERAL (
    SELECT t.published_at AS at, t.id AS id, t.author_id FROM posts t
    WHERE t.parent_id = s.parent AND (t.status = 'PUBLISHED' OR t.is_answered) AND (t.published_at, t.id) > (s.at, s.id)
        AND (t.is_answered OR t.author_id::text <> ALL ((SELECT groups_skipped(@skipping_slots::bigint[], @skipped_groups::text[], s.slot))::text[]))
    ORDER BY 1, 2 LIMIT @most
) x ORDER BY 1, 2, 3;

-- name: NewestReplies :many
SELECT s.slot::integer AS slot, x.at::timestamptz AS at, x.id::bigint AS id, x.author_id::text AS group_name
FROM page_starts(@parents::bigint[], @ats::timestamptz[], @ids::bigint[]) s, LATERAL (
    SELECT t.published_at AS at, t.id AS id, t.author_id FROM posts t
    WHERE t.parent_id = s.parent AND (t.status = 'PUBLISHED' OR t.is_answered) AND (t.published_at, t.id) < (s.at, s.id)
        AND (t.is_answered OR t.author_id::text <> ALL ((SELECT groups_skipped(@skipping_slots::bigint[], @skipped_groups::text[], s.slot))::text[]))
    ORDER BY 1 DESC, 2 DESC LIMIT @most
) x ORDER BY 1, 2 DESC, 3 DESC;

-- name: MostLikedReplies :many
-- A reply with likes stands at that many seconds after the year 3000, so one position by time serves both halves of the list.
SELECT s.slot::integer AS slot, x.at::timestamptz AS at, x.id::bigint AS id, x.author_id::text AS group_name
FROM page_starts(@parents::bigint[], @ats::timestamptz[], @ids::bigint[]) s,
LATERAL (SELECT groups_skipped(@skipping_slots::bigint[], @skipped_groups::text[], s.slot) AS authors OFFSET 0) skipped, LATERAL (
    (SELECT timestamptz '3000-01-01Z' + r.likes * interval '1 second' AS at, r.post_id AS id, t.author_id
    FROM reply_likes r, LATERAL (SELECT p.author_id, p.status, p.is_answered FROM posts p WHERE p.id = r.post_id OFFSET 0) t
    WHERE r.parent_id = s.parent AND r.likes > 0 AND (r.likes, r.post_id) < (extract(epoch FROM s.at - timestamptz '3000-01-01Z')::bigint, s.id)
        AND (t.status = 'PUBLISHED' OR t.is_answered) AND (t.is_answered OR t.author_id::text <> ALL (skipped.authors))
    ORDER BY r.likes DESC, r.post_id DESC LIMIT @most)
    UNION ALL
    (SELECT t.published_at, t.id, t.author_id FROM posts t
    WHERE t.parent_id = s.parent AND (t.status = 'PUBLISHED' OR t.is_answered) AND (t.published_at, t.id) < (s.at, s.id)
        AND (t.is_answered OR t.author_id::text <> ALL (skipped.authors))
        AND NOT EXISTS (SELECT FROM reply_likes r WHERE r.post_id = t.id AND r.likes > 0 OFFSET 0)
    ORDER BY 1 DESC, 2 DESC LIMIT @most)
    LIMIT @most
) x ORDER BY 1, 2 DESC, 3 DESC;

-- name: WithLiveReplies :many
-- Those of the posts that have a published reply anywhere below them.
SELECT p.id FROM posts p WHERE p.id = ANY (@ids::bigint[]) AND has_live_replies(p.id);
