-- name: Memberships :many
SELECT m.id, m.name, m.time_zone, member.role, u.status <> 'ACTIVE' AS suspended
FROM merchant_members member JOIN merchants m ON m.id = member.merchant_id JOIN users u ON u.id = member.user_id
WHERE member.user_id = @viewer AND member.merchant_id = ANY (@ids::bigint[]);

-- name: MerchantsOf :many
SELECT m.id FROM merchant_members member JOIN merchants m ON m.id = member.merchant_id
WHERE member.user_id = @viewer
    AND (m.created_at, m.id) > (coalesce((SELECT last.created_at FROM merchants last WHERE last.id = @after::bigint), '-infinity'), @after::bigint)
ORDER BY m.created_at, m.id LIMIT @most;

-- name: Members :many
-- In the order in which they signed up.
SELECT s.slot::integer AS slot, m.user_id, m.role
FROM (SELECT generate_subscripts(@merchants::bigint[], 1) AS slot, unnest(@merchants::bigint[]) AS merchant, unnest(@afters::bigint[]) AS after) s,
    LATERAL (
        SELECT member.user_id, member.role, u.created_at FROM merchant_members member JOIN users u ON u.id = member.user_id
        WHERE member.merchant_id = s.merchant
            AND (u.created_at, u.id) > (coalesce((SELECT last.created_at FROM users last WHERE last.id = s.after), '-infinity'), s.after)
        ORDER BY u.created_at, u.id LIMIT @most
    ) m
ORDER BY 1, m.created_at, 2;

-- name: Imports :many
SELECT * FROM statement_imports WHERE id = ANY (@ids::bigint[]);

-- name: ImportsBefore :many
SELECT id, created_at FROM statement_imports WHERE merchant_id = @merchant_id AND (created_at, id) < (@created_at::timestamptz, @id::bigint) ORDER BY created_at DESC, id DESC LIMIT @most;

-- name: ClosedPeriodsBefore :many
SELECT * FROM closed_periods WHERE merchant_id = @merchant_id AND first_day < @before ORDER BY first_day DESC LIMIT @most;

-- name: IsImporting :one
SELECT EXISTS (SELECT FROM statement_imports WHERE merchant_id = @merchant_id AND status = 'RUNNING' AND NOT (request ->> 'DryRun')::boolean);

-- name: FetchedDays :many
-- The numbers of those days whose every hour was read from the trade system's endpoint.
SELECT day.number::integer
FROM (SELECT generate_subscripts(@starts::timestamptz[], 1) AS number, unnest(@starts::timestamptz[]) AS start, unnest(@ends::timestamptz[]) AS finish) day
WHERE (SELECT count(s.swept_at) FROM trade_sweeps s WHERE s.starts_at > day.start - interval '1 hour' AND s.starts_at < day.finish)
    = ceil(extract(epoch FROM day.finish) / 3600) - floor(extract(epoch FROM day.start) / 3600);
