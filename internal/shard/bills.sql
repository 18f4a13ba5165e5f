-- name: CreateShards :exec
SELECT create_shards(@shards::integer[]);

-- name: BillsByKey :many
SELECT b.* FROM (
    SELECT unnest(@shards::integer[]) AS shard, unnest(@merchants::bigint[]) AS merchant_id, unnest(@trades::text[]) AS trade_id
) wanted
JOIN bills b ON b.shard = wanted.shard AND b.merchant_id = wanted.merchant_id AND b.trade_id = wanted.trade_id;
