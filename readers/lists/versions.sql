-- name: Versions :many
SELECT s.slot::integer AS slot, x.at::timestamptz AS at, x.id::bigint AS id
FROM page_starts(@parents::bigint[], @ats::timestamptz[], @ids::bigint[]) s, LATERAL (
    SELECT t.replaced_at AS at, t.version AS id FROM post_versions t
    WHERE t.post_id = s.parent AND (t.replaced_at, t.version) < (s.at, s.id)
    ORDER BY 1 DESC, 2 DESC LIMIT @most
) x ORDER BY 1, 2 DESC, 3 DESC;

-- name: VersionsByKey :many
SELECT v.* FROM (SELECT unnest(@posts::bigint[]) AS post_id, unnest(@versions::bigint[]) AS version) wanted
JOIN post_versions v ON v.post_id = wanted.post_id AND v.version = wanted.version;
