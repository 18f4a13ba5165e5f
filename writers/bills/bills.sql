-- name: WriteBills :many
-- Inserts the bills that are new. With overwrite, it also replaces the others; without, it
-- only locks them. Either way it returns the keys that it wrote.
INSERT INTO bills (shard, merchant_id, trade_id, revision, order_id, kind, status, currency, gross, fee, trade_time,
    counterparty, description, counterparty_folded, description_folded, provider, discount, corrections, payout_id, payment_id, available_at, import_id, recorded_at)
SELECT unnest(@shards::integer[]), unnest(@merchants::bigint[]), unnest(@trades::text[]), unnest(@revisions::integer[]),
    unnest(@orders::text[]), unnest(@kinds::text[]), unnest(@statuses::text[]), unnest(@currencies::text[]),
    unnest(@grosses::bigint[]), unnest(@fees::bigint[]), unnest(@times::timestamptz[]),
    unnest(@counterparties::text[]), unnest(@descriptions::text[]),
    unnest(@counterparties_folded::text[]), unnest(@descriptions_folded::text[]),
    unnest(@providers::text[]), unnest(@discounts::bigint[]), unnest(@corrections::integer[]),
    unnest(@payouts::text[]), unnest(@payments::text[]), nullif(unnest(@availables::timestamptz[]), 'epoch'), unnest(@imports::bigint[]), now()
ON CONFLICT (merchant_id, trade_id, shard) DO UPDATE
SET revision = excluded.revision, order_id = excluded.order_id, kind = excluded.kind, status = excluded.status,
    currency = excluded.currency, gross = excluded.gross, fee = excluded.fee, trade_time = excluded.trade_time,
    provider = excluded.provider, discount = excluded.discount, corrections = excluded.corrections,
    payout_id = excluded.payout_id, payment_id = excluded.payment_id, available_at = excluded.available_at, import_id = excluded.import_id, recorded_at = now(),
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
RETURNING merchant_id, trade_id, corrections;

-- name: Reclaim :many
-- Moves the claims that are still where they were read.
UPDATE trade_claims c SET trade_time = wanted.trade_time, corrections = wanted.corrections
FROM (
    SELECT unnest(@shards::integer[]) AS shard, unnest(@merchants::bigint[]) AS merchant_id, unnest(@trades::text[]) AS trade_id,
        unnest(@old_times::timestamptz[]) AS old_time, unnest(@times::timestamptz[]) AS trade_time, unnest(@corrections::integer[]) AS corrections
) wanted
WHERE c.shard = wanted.shard AND c.merchant_id = wanted.merchant_id AND c.trade_id = wanted.trade_id AND c.trade_time = wanted.old_time
RETURNING c.merchant_id, c.trade_id;

-- name: IsBeingPromoted :one
SELECT EXISTS (SELECT FROM shard_fences WHERE watched = ANY (@merchants::bigint[]));

-- name: KeepVersions :exec
INSERT INTO bill_versions (shard, merchant_id, trade_id, version, import_id, trade_time, content)
SELECT unnest(@shards::integer[]), unnest(@merchants::bigint[]), unnest(@trades::text[]), unnest(@versions::bigint[]), unnest(@imports::bigint[]),
    unnest(@times::timestamptz[]), unnest(@contents::jsonb[])
ON CONFLICT DO NOTHING;

-- name: AddToRollups :exec
-- In the order of the keys, so that two transactions cannot deadlock.
INSERT INTO rollups AS r (shard, merchant_id, trade_time, provider, currency, kind, payout_id, available_by, bills, gross, discount, fee, changed_at)
SELECT unnest(@shards::integer[]), unnest(@merchants::bigint[]), unnest(@times::timestamptz[]), unnest(@providers::text[]), unnest(@currencies::text[]),
    unnest(@kinds::text[]), unnest(@payouts::text[]), unnest(@availables::timestamptz[]), unnest(@counts::integer[]),
    unnest(@grosses::text[])::numeric, unnest(@discounts::text[])::numeric, unnest(@fees::text[])::numeric, @changed_at::timestamptz
ORDER BY 1, 2, 3, 4, 5, 6, 7, 8
ON CONFLICT (shard, merchant_id, trade_time, provider, currency, kind, payout_id, available_by) DO UPDATE
SET bills = r.bills + excluded.bills, gross = r.gross + excluded.gross, discount = r.discount + excluded.discount, fee = r.fee + excluded.fee,
    changed_at = greatest(r.changed_at, excluded.changed_at);

-- name: HasRollupsToFill :one
SELECT EXISTS (SELECT FROM rollups_to_fill);

-- name: FinishFillingRollups :exec
DELETE FROM rollups_to_fill;
