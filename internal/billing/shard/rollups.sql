-- name: RollupsAfter :many
-- Sums are numeric, and travel as text.
SELECT shard, trade_time, provider, currency, kind, payout_id, available_by, bills::integer AS bills, gross::text AS gross, discount::text AS discount, fee::text AS fee
FROM rollups WHERE shard = @shard AND merchant_id = @merchant_id
    AND (trade_time, provider, currency, kind, payout_id, available_by)
        > (@trade_time::timestamptz, @provider::text, @currency::text, @kind::text, @payout_id::text, @available_by::timestamptz)
ORDER BY trade_time, provider, currency, kind, payout_id, available_by LIMIT @most;

-- name: PayoutShares :many
SELECT payout_id, provider, currency, sum(bills)::integer AS bills, sum(gross - discount - fee)::text AS net,
    min(trade_time)::timestamptz AS earliest, max(trade_time)::timestamptz AS latest
FROM rollups WHERE shard = ANY (@shards::integer[]) AND merchant_id = @merchant_id AND payout_id = ANY (@ids::text[]) AND payout_id <> '' AND bills <> 0
GROUP BY 1, 2, 3;

-- name: PayoutBills :many
SELECT found.* FROM rollups r JOIN LATERAL (
    SELECT * FROM bills b WHERE b.shard = r.shard AND b.merchant_id = r.merchant_id AND b.trade_time = r.trade_time
        AND b.payout_id = r.payout_id AND b.kind = 'PAYOUT' AND b.status = 'SUCCEEDED' OFFSET 0
) found ON true
WHERE r.shard = ANY (@shards::integer[]) AND r.merchant_id = @merchant_id AND r.payout_id = ANY (@ids::text[]) AND r.payout_id <> '' AND r.kind = 'PAYOUT' AND r.bills <> 0;
