-- name: Cover :exec
WITH added AS (
    SELECT range_agg(tstzrange(span.start, span.finish)) AS spans
    FROM (SELECT unnest(@starts::timestamptz[]) AS start, unnest(@ends::timestamptz[]) AS finish) span
), narrowed AS (
    -- A row without a kind does not say which kinds it covered. A statement for the same period replaces it.
    UPDATE trade_coverage c SET covered = c.covered - added.spans FROM added
    WHERE c.shard = @shard::integer AND c.merchant_id = @merchant_id::bigint AND c.kind = '' AND c.provider <> @provider::text AND c.covered && added.spans
), grown AS (
    INSERT INTO trade_coverage AS c (shard, merchant_id, provider, kind, covered)
    SELECT @shard::integer, @merchant_id::bigint, @provider::text, unnest(@kinds::text[]), spans FROM added
    ON CONFLICT (shard, merchant_id, provider, kind) DO UPDATE SET covered = c.covered + excluded.covered WHERE NOT c.covered @> excluded.covered
    RETURNING 1
)
UPDATE reconciliations w SET arrivals = w.arrivals + 1, due_at = greatest(now(), w.starts_at + interval '65 minutes')
FROM added
WHERE EXISTS (SELECT FROM grown) AND w.shard = @shard::integer AND w.merchant_id = @merchant_id::bigint
    AND w.starts_at > lower(added.spans) - interval '1 hour' AND w.starts_at < upper(added.spans)
    AND added.spans && tstzrange(w.starts_at, w.starts_at + interval '1 hour');

-- name: Introduce :exec
-- A new provider may have the trades that were reported missing.
WITH new AS (
    INSERT INTO known_providers (shard, merchant_id, provider, currency)
    SELECT @shard::integer, @merchant_id::bigint, @provider::text, unnest(@currencies::text[]) ON CONFLICT DO NOTHING RETURNING 1
)
UPDATE reconciliations w SET arrivals = w.arrivals + 1, due_at = greatest(now(), w.starts_at + interval '65 minutes')
WHERE EXISTS (SELECT FROM new) AND w.shard = @shard::integer AND w.merchant_id = @merchant_id::bigint AND w.starts_at IN (
    SELECT d.starts_at FROM discrepancies d WHERE d.merchant_id = @merchant_id::bigint AND d.status = 'OPEN' AND d.kind = 'MISSING_TRADE');

-- name: KnownProviders :many
SELECT provider, currency FROM known_providers WHERE shard = @shard AND merchant_id = @merchant_id;

-- name: CompleteFor :many
SELECT provider, kind FROM trade_coverage
WHERE shard = @shard AND merchant_id = @merchant_id AND covered @> tstzrange(@start::timestamptz, @finish::timestamptz);

-- name: CoveredSeconds :one
-- How much of a span has any coverage.
SELECT coalesce(extract(epoch FROM sum(upper(part) - lower(part))), 0)::float8 FROM (
    SELECT unnest(range_agg(covered) * tstzmultirange(tstzrange(@start::timestamptz, @finish::timestamptz))) AS part
    FROM trade_coverage WHERE shard = @shard AND merchant_id = @merchant_id
) parts;

-- name: HasHeldMessages :one
SELECT EXISTS (SELECT FROM held_messages WHERE about = @about);
