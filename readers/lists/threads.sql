-- name: Replies :many
-- Grouped by author. A reply that has replies is never skipped, since it may be needed as a placeholder.
SELECT s.slot::integer AS slot, x.at::timestamptz AS at, x.id::bigint AS id, x.author_id::text AS group_name
FROM page_starts(@parents::bigint[], @ats::timestamptz[], @ids::bigint[]) s, LATERAL (
    SELECT t.published_at AS at, t.id AS id, t.author_id FROM posts t
    WHERE t.parent_id = s.parent AND (t.status = 'PUBLISHED' OR t.is_answered) AND (t.published_at, t.id) > (s.at, s.id)
        AND (t.is_answered OR t.author_id::text <> ALL ((SELECT groups_skipped(@skipping_slots::bigint[], @skipped_groups::text[], s.slot))::text[]))
    ORDER BY 1, 2 LIMIT @most
) x ORDER BY 1, 2, 3;

-- name: WithLiveReplies :many
-- Those of the posts that have a published reply anywhere below them.
SELECT p.id FROM posts p WHERE p.id = ANY (@ids::bigint[]) AND has_live_replies(p.id);
