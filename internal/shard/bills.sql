-- name: CreateShards :exec
SELECT create_shards(@shards::integer[]);

-- name: BillsByKey :many
-- The limit forces one probe for each key. Left alone, the planner prices a probe of every partition, and scans them all.
SELECT b.* FROM (
    SELECT unnest(@shards::integer[]) AS shard, unnest(@merchants::bigint[]) AS merchant_id, unnest(@trades::text[]) AS trade_id
) wanted, LATERAL (
    SELECT * FROM bills WHERE bills.shard = wanted.shard AND bills.merchant_id = wanted.merchant_id AND bills.trade_id = wanted.trade_id LIMIT 1
) b;
