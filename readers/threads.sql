-- name: Replies :many
SELECT s.slot::integer AS slot, x.at::timestamptz AS at, x.id::bigint AS id
FROM page_starts(@parents::bigint[], @ats::timestamptz[], @ids::bigint[]) s, LATERAL (
    SELECT t.published_at AS at, t.id AS id FROM posts t
    WHERE t.parent_id = s.parent AND (t.published_at, t.id) > (s.at, s.id)
    ORDER BY 1, 2 LIMIT @most
) x ORDER BY 1, 2, 3;

-- name: WithLiveReplies :many
-- Those of the posts that have a published reply anywhere below them.
SELECT p.id FROM posts p WHERE p.id = ANY (@ids::bigint[]) AND has_live_replies(p.id);
