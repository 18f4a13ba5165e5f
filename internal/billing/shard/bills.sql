-- name: OpenShards :exec
SELECT open_shards(@shards::integer[], @epoch::integer);

-- name: Epochs :many
SELECT shard, epoch FROM shard_fences WHERE shard = ANY (@shards::integer[]);

-- name: ShareFences :exec
-- Advisory locks queue fairly. With row locks, a stream of writers would starve the mover.
SELECT pg_advisory_xact_lock_shared(1, shard) FROM unnest(@shards::integer[]) AS shard;

-- name: LockFence :exec
SELECT pg_advisory_xact_lock(1, @shard::integer);

-- name: LimitFenceWaits :exec
SELECT set_config('lock_timeout', '500ms', true);

-- name: BillsByKey :many
-- LIMIT forces one index look-up for each key. Otherwise the planner costs a look-up in every partition, and scans them all instead.
SELECT b.* FROM (
    SELECT unnest(@shards::integer[]) AS shard, unnest(@merchants::bigint[]) AS merchant_id, unnest(@trades::text[]) AS trade_id
) wanted, LATERAL (
    SELECT * FROM bills WHERE bills.shard = wanted.shard AND bills.merchant_id = wanted.merchant_id AND bills.trade_id = wanted.trade_id LIMIT 1
) b;

-- name: ClaimsByKey :many
SELECT c.* FROM (
    SELECT unnest(@shards::integer[]) AS shard, unnest(@merchants::bigint[]) AS merchant_id, unnest(@trades::text[]) AS trade_id
) wanted, LATERAL (
    SELECT * FROM trade_claims c WHERE c.shard = wanted.shard AND c.merchant_id = wanted.merchant_id AND c.trade_id = wanted.trade_id LIMIT 1
) c;

-- name: TradesByKey :many
SELECT t.* FROM (
    SELECT unnest(@shards::integer[]) AS shard, unnest(@merchants::bigint[]) AS merchant_id, unnest(@trades::text[]) AS trade_id
) wanted, LATERAL (
    SELECT * FROM trades t WHERE t.shard = wanted.shard AND t.merchant_id = wanted.merchant_id AND t.trade_id = wanted.trade_id LIMIT 1
) t;

-- name: TradeIDsAfter :many
SELECT trade_id FROM bills WHERE shard = ANY (@shards::integer[]) AND merchant_id = @merchant_id AND trade_id > @after
ORDER BY trade_id LIMIT @most;
