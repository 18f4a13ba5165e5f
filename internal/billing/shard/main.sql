-- name: Routes :many
-- One statement, so that the placements and the promotions are of one moment.
SELECT shard AS number, database, epoch, 0::bigint AS merchant_id FROM shard_placements
UNION ALL
SELECT shard_group, '', 0, merchant_id FROM big_merchants;

-- name: CompleteSwitch :exec
WITH move AS (
    UPDATE shard_moves m SET switched = true
    WHERE m.shard = @shard AND m.source = @source AND m.epoch + 1 = @epoch::integer AND NOT m.switched
    RETURNING m.*
), promotion AS (
    INSERT INTO big_merchants (merchant_id, shard_group) SELECT merchant_id, shard_group FROM move WHERE merchant_id <> 0
)
UPDATE shard_placements p SET database = move.target, epoch = move.epoch + 1 FROM move WHERE p.shard = move.shard;

-- name: LockPlacements :exec
LOCK TABLE shard_placements IN EXCLUSIVE MODE;

-- name: Unplaced :many
SELECT number::integer FROM generate_series(0, sqlc.arg(count)::integer - 1) AS number
WHERE number NOT IN (SELECT shard FROM shard_placements) ORDER BY number;

-- name: Place :exec
INSERT INTO shard_placements (shard, database) SELECT unnest(@shards::integer[]), @database::text;

-- name: NextMerchant :one
SELECT id FROM merchants WHERE id > @after ORDER BY id LIMIT 1;

-- name: UndoneImports :many
SELECT id FROM statement_imports WHERE merchant_id = @merchant_id AND undone_at IS NOT NULL;
