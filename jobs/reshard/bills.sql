-- name: Epoch :one
SELECT epoch FROM shard_fences WHERE shard = @shard;

-- name: Claim :exec
UPDATE shard_fences SET mover = @mover WHERE shard = @shard AND (SELECT admit_mover(ARRAY[@shard::integer], @mover));

-- name: SetFence :exec
UPDATE shard_fences SET epoch = @epoch, watched = @watched WHERE shard = @shard;

-- name: Changes :many
SELECT id, table_name, content FROM shard_changes WHERE shard = @shard AND id > @after ORDER BY id LIMIT @most;

-- name: ForgetChanges :exec
DELETE FROM shard_changes WHERE id = ANY (@ids::bigint[]) AND (SELECT admit_mover(ARRAY[@shard::integer], @mover::bigint));

-- name: ClearChanges :exec
DELETE FROM shard_changes WHERE shard = @shard AND (SELECT admit_mover(ARRAY[@shard::integer], @mover::bigint));

-- name: Columns :many
SELECT quote_ident(attname)::text FROM pg_catalog.pg_attribute
WHERE attrelid = to_regclass(@table_name::text) AND attnum > 0 AND NOT attisdropped AND attname <> 'shard' ORDER BY attnum;

-- name: Volumes :many
SELECT merchant_id, count(*) AS bills FROM bills WHERE shard = @shard AND status <> 'WITHDRAWN' GROUP BY merchant_id;

-- name: PartitionSize :one
SELECT coalesce(pg_total_relation_size(to_regclass('bills_' || @shard::integer)), 0)::bigint;
