-- name: Summarize :many
-- Sums are numeric, and travel as text.
SELECT width_bucket(trade_time, @bounds::timestamptz[])::integer AS period, provider, currency, kind, max(changed_at)::timestamptz AS changed_at,
    sum(bills)::integer AS count, sum(gross)::text AS gross, sum(discount)::text AS discount, sum(fee)::text AS fee
FROM rollups WHERE shard = ANY (@shards::integer[]) AND merchant_id = @merchant_id AND trade_time >= @start AND trade_time < @finish
GROUP BY 1, 2, 3, 4;

-- name: Balances :many
-- Rollups give whole days of trades, and whole hours of becoming available. Bills are read only for the parts of those that lie beyond the moment.
WITH days AS (
    SELECT provider, currency, bills, trade_time, available_by, gross - discount - fee AS net FROM rollups
    WHERE shard = ANY (@shards::integer[]) AND merchant_id = @merchant_id::bigint AND trade_time < @day_end::timestamptz AND bills <> 0
), parts AS (
    SELECT provider, currency, bills, net, CASE WHEN available_by > @hour_end::timestamptz THEN net END AS pending FROM days
    UNION ALL
    SELECT b.provider, b.currency, -1, b.discount + b.fee - b.gross, CASE WHEN b.available_at > @hour_end::timestamptz THEN b.discount + b.fee - b.gross END FROM bills b
    WHERE b.shard = ANY (@shards::integer[]) AND b.merchant_id = @merchant_id::bigint AND b.status = 'SUCCEEDED'
        AND b.trade_time > @moment::timestamptz AND b.trade_time < @day_end::timestamptz
    UNION ALL
    SELECT b.provider, b.currency, 0, 0, b.gross - b.discount - b.fee FROM bills b
    WHERE b.shard = ANY (@shards::integer[]) AND b.merchant_id = @merchant_id::bigint AND b.status = 'SUCCEEDED' AND b.trade_time <= @moment::timestamptz
        AND b.available_at > @moment::timestamptz AND b.available_at <= @hour_end::timestamptz
        AND EXISTS (SELECT FROM days WHERE available_by = @hour_end::timestamptz)
        AND b.trade_time >= (SELECT min(trade_time) FROM days WHERE available_by = @hour_end::timestamptz)
        AND b.trade_time < (SELECT max(trade_time) + interval '48 hours' FROM days WHERE available_by = @hour_end::timestamptz)
)
SELECT currency::text, sum(bills)::bigint AS bills, (sum(net) - coalesce(sum(pending), 0))::text AS available, coalesce(sum(pending), 0)::text AS pending
FROM parts WHERE @provider::text IN ('', provider) GROUP BY currency;

-- name: PayoutsBefore :many
-- Each payout's latest rollup in these shards.
SELECT DISTINCT r.trade_time, r.provider, r.currency, r.payout_id FROM rollups r
WHERE r.shard = ANY (@shards::integer[]) AND r.merchant_id = @merchant_id AND r.payout_id <> '' AND r.bills <> 0
    AND (r.trade_time, r.provider, r.currency, r.payout_id) < (@trade_time::timestamptz, @provider::text, @currency::text, @payout_id::text)
    AND NOT EXISTS (
        SELECT FROM rollups later WHERE later.merchant_id = r.merchant_id AND later.payout_id = r.payout_id AND later.payout_id <> '' AND later.trade_time > r.trade_time
            AND later.shard = ANY (@shards::integer[]) AND later.provider = r.provider AND later.currency = r.currency AND later.bills <> 0)
ORDER BY 1 DESC, 2 DESC, 3 DESC, 4 DESC LIMIT @most;
