-- name: WriteBills :many
-- Inserts the bills that are new. With overwrite, it also replaces the others; without, it
-- only locks them. Either way it returns the keys that it wrote.
INSERT INTO bills (shard, merchant_id, trade_id, revision, order_id, kind, status, currency, gross, fee, trade_time,
    counterparty, description, counterparty_folded, description_folded, provider, discount, corrections)
SELECT unnest(@shards::integer[]), unnest(@merchants::bigint[]), unnest(@trades::text[]), unnest(@revisions::integer[]),
    unnest(@orders::text[]), unnest(@kinds::text[]), unnest(@statuses::text[]), unnest(@currencies::text[]),
    unnest(@grosses::bigint[]), unnest(@fees::bigint[]), unnest(@times::timestamptz[]),
    unnest(@counterparties::text[]), unnest(@descriptions::text[]),
    unnest(@counterparties_folded::text[]), unnest(@descriptions_folded::text[]),
    unnest(@providers::text[]), unnest(@discounts::bigint[]), unnest(@corrections::integer[])
ON CONFLICT (merchant_id, trade_id, shard) DO UPDATE
SET revision = excluded.revision, order_id = excluded.order_id, kind = excluded.kind, status = excluded.status,
    currency = excluded.currency, gross = excluded.gross, fee = excluded.fee, trade_time = excluded.trade_time,
    provider = excluded.provider, discount = excluded.discount, corrections = excluded.corrections,
    counterparty = excluded.counterparty, description = excluded.description,
    counterparty_folded = excluded.counterparty_folded, description_folded = excluded.description_folded
WHERE @overwrite::boolean
RETURNING merchant_id, trade_id;

-- name: ClaimTrades :many
-- Returns the keys that had no claim. A correction also replaces a claim within the same month, since the bill then stays in its shard.
INSERT INTO trade_claims AS c (shard, merchant_id, trade_id, trade_time)
SELECT unnest(@shards::integer[]), unnest(@merchants::bigint[]), unnest(@trades::text[]), unnest(@times::timestamptz[])
ON CONFLICT (shard, merchant_id, trade_id) DO UPDATE SET trade_time = excluded.trade_time
WHERE @correcting::boolean AND extract(month FROM c.trade_time AT TIME ZONE 'UTC') = extract(month FROM excluded.trade_time AT TIME ZONE 'UTC')
RETURNING merchant_id, trade_id;

-- name: IsBeingPromoted :one
SELECT EXISTS (SELECT FROM shard_fences WHERE watched = ANY (@merchants::bigint[]));
