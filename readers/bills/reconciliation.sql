-- name: WindowsBefore :many
SELECT starts_at FROM reconciliations
WHERE shard = @shard AND merchant_id = @merchant_id AND starts_at < @before AND checked_at IS NOT NULL ORDER BY starts_at DESC LIMIT @most;

-- name: Windows :many
SELECT w.merchant_id, w.starts_at, w.status, w.bill_count, w.trade_count, w.totals, w.checked_at::timestamptz AS checked_at, (
    SELECT count(*) FROM discrepancies d WHERE d.shard = w.shard AND d.merchant_id = w.merchant_id AND d.starts_at = w.starts_at AND d.status = 'OPEN'
)::integer AS open
FROM (SELECT unnest(@shards::integer[]) AS shard, unnest(@merchants::bigint[]) AS merchant_id, unnest(@starts::timestamptz[]) AS starts_at) wanted
JOIN reconciliations w ON w.shard = wanted.shard AND w.merchant_id = wanted.merchant_id AND w.starts_at = wanted.starts_at
WHERE w.checked_at IS NOT NULL;

-- name: DiscrepanciesBefore :many
SELECT * FROM discrepancies
WHERE shard = @shard AND merchant_id = @merchant_id AND trade_time >= @start AND trade_time < @finish AND @provider::text IN ('', provider)
    AND (coalesce(cardinality(@kinds::text[]), 0) = 0 OR kind = ANY (@kinds::text[]))
    AND (sqlc.narg(starts_at)::timestamptz IS NULL OR starts_at = sqlc.narg(starts_at)) AND @status::text IN ('', status)
    AND (detected_at, trade_id, kind) < (@detected_at::timestamptz, @trade_id::text, @kind::text)
ORDER BY detected_at DESC, trade_id DESC, kind DESC LIMIT @most;

-- name: CountDiscrepancies :many
SELECT status, count(*)::integer AS count FROM discrepancies
WHERE shard = @shard AND merchant_id = @merchant_id AND trade_time >= @start AND trade_time < @finish AND @provider::text IN ('', provider)
    AND (coalesce(cardinality(@kinds::text[]), 0) = 0 OR kind = ANY (@kinds::text[]))
    AND (sqlc.narg(starts_at)::timestamptz IS NULL OR starts_at = sqlc.narg(starts_at)) AND @status::text IN ('', status)
GROUP BY status;

-- name: WindowsByDay :many
-- An hour that straddles midnight counts for both days.
SELECT day.number::integer AS day, max(w.bills_changed_at)::timestamptz AS bills_changed_at,
    bool_or(w.due_at IS NOT NULL AND w.compared_arrivals <> w.arrivals)::boolean AS is_checking,
    coalesce(bool_and(w.status = 'MATCHED' OR w.bill_count + w.trade_count = 0) FILTER (WHERE w.starts_at >= day.start AND w.starts_at + interval '1 hour' <= day.finish), true)::boolean AS is_matched,
    bool_and(w.status = 'MATCHED' OR w.bill_count + w.trade_count = 0)::boolean AS is_matched_with_edges
FROM (SELECT generate_subscripts(@starts::timestamptz[], 1) AS number, unnest(@starts::timestamptz[]) AS start, unnest(@ends::timestamptz[]) AS finish) day
JOIN LATERAL (
    SELECT * FROM reconciliations r WHERE r.shard = @shard AND r.merchant_id = @merchant_id AND r.starts_at > day.start - interval '1 hour' AND r.starts_at < day.finish OFFSET 0
) w ON true
GROUP BY 1;

-- name: CoverageByDay :many
SELECT c.provider::text AS provider, c.kind::text AS kind, ARRAY(
    SELECT n FROM generate_subscripts(@starts::timestamptz[], 1) AS n WHERE c.covered @> tstzrange((@starts::timestamptz[])[n], (@ends::timestamptz[])[n])
)::integer[] AS days
FROM coverage_within(@shard::integer, @merchant_id::bigint, tstzrange(@start::timestamptz, @finish::timestamptz)) c WHERE c.covered <> '{}';

-- name: DiscrepanciesOfTrades :many
SELECT d.* FROM (SELECT unnest(@shards::integer[]) AS shard, unnest(@merchants::bigint[]) AS merchant_id, unnest(@trades::text[]) AS trade_id) wanted
JOIN discrepancies d ON d.shard = wanted.shard AND d.merchant_id = wanted.merchant_id AND d.trade_id = wanted.trade_id;
