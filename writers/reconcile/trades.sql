-- name: WriteTrades :exec
INSERT INTO trades (shard, merchant_id, trade_id, status, currency, gross, fee, trade_time, duplicate)
SELECT shard, merchant_id, trade_id, status, currency, gross, CASE WHEN has_fee THEN fee END, trade_time, duplicate FROM (
    SELECT unnest(@shards::integer[]) AS shard, unnest(@merchants::bigint[]) AS merchant_id, unnest(@trades::text[]) AS trade_id,
        unnest(@statuses::text[]) AS status, unnest(@currencies::text[]) AS currency, unnest(@grosses::bigint[]) AS gross,
        unnest(@fees::bigint[]) AS fee, unnest(@have_fees::boolean[]) AS has_fee, unnest(@times::timestamptz[]) AS trade_time,
        unnest(@duplicates::boolean[]) AS duplicate
) delivered
ON CONFLICT (shard, merchant_id, trade_id) DO UPDATE
SET status = excluded.status, currency = excluded.currency, gross = excluded.gross, fee = excluded.fee,
    trade_time = excluded.trade_time, duplicate = excluded.duplicate;

-- name: TradesAfter :many
SELECT trade_time, trade_id FROM trades
WHERE shard = ANY (@shards::integer[]) AND merchant_id = @merchant_id
    AND (trade_time, trade_id) > (@at::timestamptz, @trade_id::text) AND trade_time < @finish
ORDER BY trade_time, trade_id LIMIT @most;

-- name: Cover :exec
WITH added AS (
    SELECT range_agg(tstzrange(span.start, span.finish)) AS spans
    FROM (SELECT unnest(@starts::timestamptz[]) AS start, unnest(@ends::timestamptz[]) AS finish) span
), grown AS (
    INSERT INTO trade_coverage AS c (shard, merchant_id, covered) SELECT @shard::integer, @merchant_id::bigint, spans FROM added WHERE spans IS NOT NULL
    ON CONFLICT (shard, merchant_id) DO UPDATE SET covered = c.covered + excluded.covered WHERE NOT c.covered @> excluded.covered
    RETURNING 1
)
UPDATE reconciliations w SET arrivals = w.arrivals + 1, due_at = greatest(now(), w.starts_at + interval '65 minutes')
FROM added, grown
WHERE w.shard = @shard::integer AND w.merchant_id = @merchant_id::bigint
    AND w.starts_at > lower(added.spans) - interval '1 hour' AND w.starts_at < upper(added.spans)
    AND added.spans && tstzrange(w.starts_at, w.starts_at + interval '1 hour');

-- name: DueSweeps :many
-- Adds every hour since the latest that is known, so that downtime skips none.
WITH added AS (
    INSERT INTO trade_sweeps (starts_at, due_at)
    SELECT hour, now() FROM generate_series(
        coalesce((SELECT max(s.starts_at) FROM trade_sweeps s) + interval '1 hour', @last_due::timestamptz), @last_due::timestamptz, interval '1 hour') AS hour
    ON CONFLICT DO NOTHING RETURNING starts_at
)
SELECT starts_at FROM added UNION SELECT s.starts_at FROM trade_sweeps s WHERE s.swept_at IS NULL AND s.due_at <= now()
ORDER BY 1 LIMIT 24;

-- name: EndSweep :exec
UPDATE trade_sweeps SET swept_at = @swept_at, due_at = @due_at WHERE starts_at = @starts_at;

-- name: SweptAt :one
SELECT coalesce(max(swept_at), '0001-01-01Z')::timestamptz FROM trade_sweeps WHERE starts_at = @starts_at;
