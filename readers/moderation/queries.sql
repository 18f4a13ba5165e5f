-- name: Queue :many
SELECT opened_at AS at, id FROM reports
WHERE is_open = @is_open AND @community::bigint IN (0, community_id) AND accused_id IS DISTINCT FROM nullif(@viewer::bigint, 0)
    AND (opened_at, id) > (@at::timestamptz, @id::bigint)
ORDER BY opened_at, id LIMIT @most;

-- name: Reports :many
SELECT * FROM reports WHERE id = ANY (@ids::bigint[]);

-- name: Filings :many
-- For each report, the filings of one reporter, or with 0 of all: the first of each version, and then the earliest. The totals are over all of those.
SELECT asked.id::bigint AS report_id, total.reasons::text[] AS reasons, total.reporters::integer AS reporters, f.reason, f.comment, f.evidence, f.filed_at,
    (f.reporter_id = 0)::boolean AS is_screened, total.was_screened::boolean AS was_screened
FROM (SELECT unnest(@ids::bigint[]) AS id, unnest(@reporters::bigint[]) AS reporter) asked, LATERAL (
    SELECT array_agg(DISTINCT t.reason) AS reasons, count(DISTINCT nullif(t.reporter_id, 0)) AS reporters, bool_or(t.reporter_id = 0) AS was_screened
    FROM report_filings t WHERE t.report_id = asked.id AND asked.reporter IN (0, t.reporter_id)
) total, LATERAL (
    SELECT * FROM report_filings f WHERE f.report_id = asked.id AND asked.reporter IN (0, f.reporter_id)
    ORDER BY row_number() OVER (PARTITION BY f.version ORDER BY f.filed_at) > 1, f.filed_at LIMIT 20
) f
ORDER BY f.filed_at;

-- name: Log :many
SELECT occurred_at AS at, id FROM moderation_actions
WHERE @community::bigint IN (0, community_id) AND @against::bigint IN (0, user_id) AND NOT (kind = 'DISMISS' AND user_id = @viewer::bigint)
    AND (occurred_at, id) < (@at::timestamptz, @id::bigint)
ORDER BY occurred_at DESC, id DESC LIMIT @most;

-- name: InForce :many
SELECT occurred_at AS at, action_id AS id FROM sanctions
WHERE kind = @kind AND @community::bigint IN (0, community_id) AND (occurred_at, action_id) < (@at::timestamptz, @id::bigint)
ORDER BY occurred_at DESC, action_id DESC LIMIT @most;

-- name: Actions :many
SELECT sqlc.embed(a), EXISTS (SELECT FROM sanctions s WHERE s.action_id = a.id OFFSET 0) AS is_in_force,
    coalesce((SELECT r.id FROM reports r WHERE r.subject = 'action_' || a.id), 0)::bigint AS appeal_id
FROM moderation_actions a WHERE a.id = ANY (@ids::bigint[]);

-- name: Terms :many
SELECT phrase, action FROM screened_terms ORDER BY folded;

-- name: UploadsOfPosts :many
SELECT id, post_id, kind, width, height, blurhash FROM uploads WHERE post_id = ANY (@posts::bigint[]) AND status = 'READY' ORDER BY id;
