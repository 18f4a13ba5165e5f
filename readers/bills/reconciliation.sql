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
WHERE shard = @shard AND merchant_id = @merchant_id
    AND (sqlc.narg(starts_at)::timestamptz IS NULL OR starts_at = sqlc.narg(starts_at)) AND (sqlc.narg(status)::text IS NULL OR status = sqlc.narg(status))
    AND (detected_at, trade_id, kind) < (@detected_at::timestamptz, @trade_id::text, @kind::text)
ORDER BY detected_at DESC, trade_id DESC, kind DESC LIMIT @most;

-- name: DiscrepanciesOfTrades :many
SELECT d.* FROM (SELECT unnest(@shards::integer[]) AS shard, unnest(@merchants::bigint[]) AS merchant_id, unnest(@trades::text[]) AS trade_id) wanted
JOIN discrepancies d ON d.shard = wanted.shard AND d.merchant_id = wanted.merchant_id AND d.trade_id = wanted.trade_id;
