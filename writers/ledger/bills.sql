-- name: WriteBills :many
-- Inserts the bills that are new. With overwrite, it also replaces the others; without, it
-- only locks them. Either way it returns the keys that it wrote.
INSERT INTO bills (shard, merchant_id, trade_id, revision, order_id, kind, status, currency, gross, fee, trade_time,
    counterparty, description, counterparty_folded, description_folded)
SELECT unnest(@shards::integer[]), unnest(@merchants::bigint[]), unnest(@trades::text[]), unnest(@revisions::integer[]),
    unnest(@orders::text[]), unnest(@kinds::text[]), unnest(@statuses::text[]), unnest(@currencies::text[]),
    unnest(@grosses::bigint[]), unnest(@fees::bigint[]), unnest(@times::timestamptz[]),
    unnest(@counterparties::text[]), unnest(@descriptions::text[]),
    unnest(@counterparties_folded::text[]), unnest(@descriptions_folded::text[])
ON CONFLICT (merchant_id, trade_id, shard) DO UPDATE
SET revision = excluded.revision, order_id = excluded.order_id, kind = excluded.kind, status = excluded.status,
    currency = excluded.currency, gross = excluded.gross, fee = excluded.fee,
    counterparty = excluded.counterparty, description = excluded.description,
    counterparty_folded = excluded.counterparty_folded, description_folded = excluded.description_folded
WHERE @overwrite::boolean
RETURNING merchant_id, trade_id;

-- name: ClaimTrades :many
-- Returns the keys that had no claim.
INSERT INTO trade_claims (shard, merchant_id, trade_id, trade_time)
SELECT unnest(@shards::integer[]), unnest(@merchants::bigint[]), unnest(@trades::text[]), unnest(@times::timestamptz[])
ON CONFLICT DO NOTHING
RETURNING merchant_id, trade_id;
