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
SELECT * FROM bills_by_key(@shards::integer[], @merchants::bigint[], @trades::text[]);

-- name: ClaimsByKey :many
SELECT * FROM claims_by_key(@shards::integer[], @merchants::bigint[], @trades::text[]);

-- name: TradesByKey :many
SELECT * FROM trades_by_key(@shards::integer[], @merchants::bigint[], @trades::text[]);

-- name: BillsAfter :many
SELECT * FROM bills_after(@shards::integer[], @merchant_id::bigint, @at::timestamptz, @trade_id::text, @finish::timestamptz, @most::integer);

-- name: TradeIDsAfter :many
SELECT trade_id FROM bills WHERE shard = ANY (@shards::integer[]) AND merchant_id = @merchant_id AND trade_id > @after
ORDER BY trade_id LIMIT @most;

-- name: LockBills :many
SELECT * FROM locked_bills(@shards::integer[], @merchants::bigint[], @trades::text[]);

-- name: Versions :many
SELECT import_id, kept_at, content FROM versions_by_key(@shards::integer[], @merchants::bigint[], @trades::text[]);

-- name: Payments :many
-- The latest few of each id, up to a time.
SELECT found.* FROM (SELECT unnest(@orders::text[]) AS order_id, unnest(@payments::text[]) AS payment_id, unnest(@times::timestamptz[]) AS latest) wanted JOIN LATERAL (
    (SELECT * FROM bills b WHERE b.shard = ANY (@shards::integer[]) AND b.merchant_id = @merchant_id::bigint AND b.kind = 'PAYMENT'
        AND b.order_id <> '' AND b.order_id = wanted.order_id AND b.trade_time <= wanted.latest ORDER BY b.trade_time DESC LIMIT 50)
    UNION ALL
    (SELECT * FROM bills b WHERE b.shard = ANY (@shards::integer[]) AND b.merchant_id = @merchant_id::bigint AND b.kind = 'PAYMENT'
        AND b.payment_id <> '' AND b.payment_id = wanted.payment_id AND b.trade_time <= wanted.latest ORDER BY b.trade_time DESC LIMIT 50)
) found ON true;
