-- name: LockMerchants :exec
-- Whoever changes a merchant's discrepancies holds this lock.
SELECT pg_advisory_xact_lock(merchant) FROM unnest(@merchants::bigint[]) AS merchant;

-- name: Uncleared :many
SELECT merchant_id, trade_id, kind, status, trade_time, provider, figures FROM discrepancies_by_key(@shards::integer[], @merchants::bigint[], @trades::text[])
WHERE status <> 'CLEARED';

-- name: Amend :exec
-- A member's note is kept through later changes.
INSERT INTO discrepancies AS d (shard, merchant_id, trade_id, kind, status, starts_at, figures, trade_time, provider)
SELECT unnest(@shards::integer[]), unnest(@merchants::bigint[]), unnest(@trades::text[]), unnest(@kinds::text[]),
    unnest(@statuses::text[]), unnest(@starts::timestamptz[]), unnest(@figures::text[]), unnest(@times::timestamptz[]), unnest(@providers::text[])
ON CONFLICT (shard, merchant_id, trade_id, kind) DO UPDATE
SET status = excluded.status, starts_at = excluded.starts_at, figures = excluded.figures, trade_time = excluded.trade_time, provider = excluded.provider,
    detected_at = CASE WHEN excluded.status = 'OPEN' AND d.status <> 'OPEN' THEN now() ELSE d.detected_at END,
    resolved_at = CASE WHEN excluded.status <> 'OPEN' THEN coalesce(d.resolved_at, now()) END,
    resolved_by = CASE WHEN excluded.status <> 'OPEN' THEN d.resolved_by END;

-- name: Discrepancy :one
SELECT status, resolved_by, note FROM discrepancies WHERE shard = @shard AND merchant_id = @merchant_id AND trade_id = @trade_id AND kind = @kind;

-- name: Resolve :execrows
UPDATE discrepancies d SET status = 'RESOLVED', resolved_at = now(), resolved_by = @resolved_by, note = @note
FROM (SELECT unnest(@trades::text[]) AS trade_id, unnest(@kinds::text[]) AS kind) wanted
WHERE d.shard = @shard AND d.merchant_id = @merchant_id AND d.trade_id = wanted.trade_id AND d.kind = wanted.kind AND d.status = 'OPEN';
