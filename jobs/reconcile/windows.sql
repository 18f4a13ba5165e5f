-- name: Reopen :exec
-- New data never postpones a check, or a steady trickle would keep a window open for ever.
INSERT INTO reconciliations AS w (shard, merchant_id, starts_at, due_at, bills_changed_at)
SELECT unnest(@shards::integer[]), unnest(@merchants::bigint[]), unnest(@starts::timestamptz[]), unnest(@dues::timestamptz[]),
    greatest(unnest(@bills_changed::timestamptz[]), 'epoch')
ON CONFLICT (shard, merchant_id, starts_at) DO UPDATE
SET due_at = least(w.due_at, greatest(excluded.due_at, w.checked_at + rest_after_check(w.bill_count))),
    arrivals = w.arrivals + 1, bills_changed_at = greatest(w.bills_changed_at, excluded.bills_changed_at);

-- name: DueWindows :many
SELECT merchant_id, starts_at FROM reconciliations WHERE shard = ANY (@shards::integer[]) AND due_at <= @now::timestamptz
ORDER BY due_at LIMIT @most;

-- name: OverdueSeconds :one
SELECT coalesce(extract(epoch FROM now() - min(due_at)), 0)::float8 FROM reconciliations WHERE shard = ANY (@shards::integer[]) AND due_at < now();

-- name: HoursWithData :many
SELECT hour::timestamptz FROM generate_series(@start::timestamptz, sqlc.arg(finish)::timestamptz - interval '1 hour', interval '1 hour') AS hour
WHERE EXISTS (SELECT FROM reconciliations w WHERE w.shard = ANY (@shards::integer[]) AND w.merchant_id = @merchant_id::bigint AND w.starts_at = hour)
    OR EXISTS (SELECT FROM trades t WHERE t.shard = ANY (@shards::integer[]) AND t.merchant_id = @merchant_id::bigint
        AND t.trade_time >= hour AND t.trade_time < hour + interval '1 hour')
    OR EXISTS (SELECT FROM bills b WHERE b.shard = ANY (@shards::integer[]) AND b.merchant_id = @merchant_id::bigint
        AND b.trade_time >= hour AND b.trade_time < hour + interval '1 hour');

-- name: BeginCheck :one
-- A new window is stored as due, so that it is checked again if this check dies.
INSERT INTO reconciliations AS w (shard, merchant_id, starts_at, due_at)
VALUES (@shard, @merchant_id, @starts_at::timestamptz, greatest(now() + interval '1 minute', sqlc.arg(starts_at)::timestamptz + interval '65 minutes'))
ON CONFLICT (shard, merchant_id, starts_at) DO UPDATE SET arrivals = w.arrivals
RETURNING arrivals, bills_changed_at, fetched_at;

-- name: Conclude :one
-- If something arrived during the check, the window stays due.
WITH found AS (
    SELECT count(*) FILTER (WHERE d.status = 'OPEN') AS open, count(*) FILTER (WHERE d.status <> 'CLEARED') AS uncleared FROM discrepancies d
    WHERE d.shard = @shard::integer AND d.merchant_id = @merchant_id::bigint AND d.starts_at = @starts_at::timestamptz
)
UPDATE reconciliations w
SET checked_at = now(), compared_arrivals = CASE WHEN @is_final::boolean THEN @arrivals::bigint ELSE -1 END, fetched_at = greatest(w.fetched_at, @fetched_at::timestamptz),
    due_at = CASE WHEN w.arrivals = @arrivals::bigint THEN sqlc.narg(due_at)::timestamptz
        ELSE greatest(w.due_at, now() + rest_after_check(@bill_count::integer)) END,
    status = CASE WHEN found.uncleared > 0 THEN 'MISMATCHED' WHEN @complete::boolean THEN 'MATCHED' ELSE 'INCOMPLETE' END,
    bill_count = CASE WHEN @compared::boolean THEN @bill_count::integer ELSE w.bill_count END,
    trade_count = CASE WHEN @compared::boolean THEN @trade_count::integer ELSE w.trade_count END,
    totals = CASE WHEN @compared::boolean THEN @totals::jsonb ELSE w.totals END
FROM found
WHERE w.shard = @shard::integer AND w.merchant_id = @merchant_id::bigint AND w.starts_at = @starts_at::timestamptz
RETURNING w.status, w.bill_count, w.trade_count, found.open::integer AS open;

-- name: Merchants :many
SELECT id, time_zone FROM merchants WHERE @only_id::bigint IN (0, id);
