-- name: Placements :many
SELECT shard, database FROM shard_placements;

-- name: LockPlacements :exec
LOCK TABLE shard_placements IN EXCLUSIVE MODE;

-- name: Place :exec
INSERT INTO shard_placements (shard, database) SELECT unnest(@shards::integer[]), @database::text;
