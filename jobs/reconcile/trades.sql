-- name: WriteTrades :many
-- Returns the keys that it wrote. A delivery older than the stored one is skipped.
INSERT INTO trades AS t (shard, merchant_id, trade_id, provider, kind, status, currency, gross, discount, fee, trade_time, duplicate,
    import_id, known_at, sent_log, sent_offset, sent_at)
SELECT shard, merchant_id, trade_id, provider, nullif(kind, ''), status, currency, gross,
    CASE WHEN has_discount THEN discount END, CASE WHEN has_fee THEN fee END, trade_time, duplicate,
    import_id, statement_timestamp() - make_interval(secs => @age_seconds),
    CASE WHEN @from_topic::boolean THEN sent_log END, CASE WHEN @from_topic::boolean THEN sent_offset END, CASE WHEN @from_topic::boolean THEN sent_at END
FROM (
    SELECT unnest(@shards::integer[]) AS shard, unnest(@merchants::bigint[]) AS merchant_id, unnest(@trades::text[]) AS trade_id,
        unnest(@providers::text[]) AS provider, unnest(@kinds::text[]) AS kind,
        unnest(@statuses::text[]) AS status, unnest(@currencies::text[]) AS currency, unnest(@grosses::bigint[]) AS gross,
        unnest(@discounts::bigint[]) AS discount, unnest(@have_discounts::boolean[]) AS has_discount,
        unnest(@fees::bigint[]) AS fee, unnest(@have_fees::boolean[]) AS has_fee, unnest(@times::timestamptz[]) AS trade_time,
        unnest(@duplicates::boolean[]) AS duplicate, unnest(@imports::bigint[]) AS import_id,
        unnest(@logs::text[]) AS sent_log, unnest(@offsets::bigint[]) AS sent_offset, unnest(@sent_ats::timestamptz[]) AS sent_at
) delivered
ON CONFLICT (shard, merchant_id, trade_id) DO UPDATE
SET provider = excluded.provider, kind = excluded.kind, status = excluded.status, currency = excluded.currency, gross = excluded.gross,
    discount = excluded.discount, fee = excluded.fee, trade_time = excluded.trade_time, duplicate = excluded.duplicate, known_at = excluded.known_at,
    import_id = excluded.import_id, sent_log = coalesce(excluded.sent_log, t.sent_log), sent_offset = coalesce(excluded.sent_offset, t.sent_offset),
    sent_at = coalesce(excluded.sent_at, t.sent_at)
WHERE CASE
    WHEN @undone_import::bigint <> 0 THEN t.import_id = @undone_import::bigint
    WHEN excluded.sent_at IS NULL THEN excluded.known_at >= t.known_at
    WHEN t.sent_at IS NULL THEN true
    -- A truncated log reuses its offsets, so a send time that is later by more than clock skew also counts as newer.
    WHEN excluded.sent_log = t.sent_log THEN excluded.sent_offset > t.sent_offset OR excluded.sent_at > t.sent_at + interval '1 minute'
    ELSE excluded.sent_at >= t.sent_at END
RETURNING merchant_id, trade_id;

-- name: KeepTrades :exec
INSERT INTO replaced_trades (shard, merchant_id, trade_id, import_id, content)
SELECT unnest(@shards::integer[]), unnest(@merchants::bigint[]), unnest(@trades::text[]), unnest(@imports::bigint[]), unnest(@contents::jsonb[])
ON CONFLICT (shard, merchant_id, trade_id, import_id) DO UPDATE SET content = excluded.content, kept_at = excluded.kept_at;

-- name: ReplacedTrades :many
SELECT content FROM replaced_trades_by_key(@shards::integer[], @merchants::bigint[], @trades::text[]) ORDER BY kept_at;

-- name: TradesAfter :many
SELECT trade_time, trade_id, import_id, (known_at > now() - make_interval(secs => @recent_seconds))::boolean AS is_recent
FROM trades_after(@shards::integer[], @merchant_id::bigint, @at::timestamptz, @trade_id::text, @finish::timestamptz, @most::integer);

-- name: DueFetches :many
-- Adds every hour since the latest that is known, so that downtime skips none.
WITH added AS (
    INSERT INTO trade_sweeps (starts_at, due_at)
    SELECT hour, now() FROM generate_series(
        coalesce((SELECT max(s.starts_at) FROM trade_sweeps s) + interval '1 hour', @last_due::timestamptz), @last_due::timestamptz, interval '1 hour') AS hour
    ON CONFLICT DO NOTHING RETURNING starts_at
)
SELECT starts_at FROM added UNION SELECT s.starts_at FROM trade_sweeps s WHERE s.swept_at IS NULL AND s.due_at <= now()
ORDER BY 1 LIMIT 24;

-- name: EndFetch :exec
UPDATE trade_sweeps SET swept_at = @swept_at, due_at = @due_at WHERE starts_at = @starts_at;

-- name: FetchedAt :one
SELECT coalesce(max(swept_at), '0001-01-01Z')::timestamptz FROM trade_sweeps WHERE starts_at = @starts_at;
