-- name: KeysAfter :many
SELECT merchant_id, trade_id FROM bills
WHERE shard = @shard AND (merchant_id, trade_id) > (@merchant_id::bigint, @trade_id::text)
ORDER BY merchant_id, trade_id LIMIT @most;
