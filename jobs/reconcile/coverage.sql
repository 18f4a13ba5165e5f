-- name: Cover :exec
WITH added AS (
    SELECT range_agg(tstzrange(span.start, span.finish)) AS spans
    FROM (SELECT unnest(@starts::timestamptz[]) AS start, unnest(@ends::timestamptz[]) AS finish) span
), grown AS (
    INSERT INTO trade_coverage AS c (shard, merchant_id, provider, kind, import_id, covered)
    SELECT @shard::integer, @merchant_id::bigint, @provider::text, unnest(@kinds::text[]), @import_id::bigint, spans FROM added
    ON CONFLICT (shard, merchant_id, provider, kind, import_id) DO UPDATE SET covered = c.covered + excluded.covered WHERE NOT c.covered @> excluded.covered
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
    INSERT INTO known_providers AS known (shard, merchant_id, provider, currency)
    SELECT @shard::integer, @merchant_id::bigint, @provider::text, unnest(@currencies::text[])
    ON CONFLICT (shard, merchant_id, provider, currency) DO UPDATE SET is_forgotten = false WHERE known.is_forgotten RETURNING 1
)
UPDATE reconciliations w SET arrivals = w.arrivals + 1, due_at = greatest(now(), w.starts_at + interval '65 minutes')
WHERE EXISTS (SELECT FROM new) AND w.shard = @shard::integer AND w.merchant_id = @merchant_id::bigint AND w.starts_at IN (
    SELECT d.starts_at FROM discrepancies d WHERE d.merchant_id = @merchant_id::bigint AND d.status = 'OPEN' AND d.kind = 'MISSING_TRADE');

-- name: KnownProviders :many
SELECT provider, currency FROM known_providers WHERE shard = @shard AND merchant_id = @merchant_id AND NOT is_forgotten;

-- name: CompleteFor :many
-- Markers count once they add up to the hour. A statement counts for a part of it too, since its day may begin there.
SELECT c.provider::text AS provider, c.kind::text AS kind, @start::timestamptz AS start, @finish::timestamptz AS finish
FROM coverage_within(@shard::integer, @merchant_id::bigint, tstzrange(@start::timestamptz, @finish::timestamptz)) c
WHERE c.covered @> tstzrange(@start::timestamptz, @finish::timestamptz)
UNION
SELECT t.provider, t.kind, lower(part), upper(part)
FROM trade_coverage t, unnest(t.covered * multirange(tstzrange(@start::timestamptz, @finish::timestamptz))) AS part
WHERE t.shard = @shard::integer AND t.merchant_id = @merchant_id::bigint AND t.import_id <> 0 AND t.covered && tstzrange(@start::timestamptz, @finish::timestamptz);

-- name: Uncover :exec
UPDATE trade_coverage SET covered = '{}' WHERE shard = @shard AND merchant_id = @merchant_id AND import_id = @import_id;

-- name: Forget :exec
-- Forgets those of some providers that have no statement left, and reopens the windows of a span, and those that may have waited for them.
WITH forgotten AS (
    UPDATE known_providers known SET is_forgotten = true
    WHERE known.shard = @shard::integer AND known.merchant_id = @merchant_id::bigint AND known.provider = ANY (@providers::text[]) AND NOT EXISTS (
        SELECT FROM trade_coverage c WHERE c.shard = known.shard AND c.merchant_id = known.merchant_id AND c.provider = known.provider AND c.covered <> '{}')
    RETURNING 1
)
UPDATE reconciliations w SET arrivals = w.arrivals + 1, due_at = greatest(now(), w.starts_at + interval '65 minutes')
WHERE w.shard = @shard::integer AND w.merchant_id = @merchant_id::bigint AND (
    w.starts_at > sqlc.arg(start)::timestamptz - interval '1 hour' AND w.starts_at < @finish::timestamptz OR w.status = 'INCOMPLETE' AND EXISTS (SELECT FROM forgotten));

-- name: ProvidersWithBills :many
SELECT DISTINCT provider FROM rollups WHERE shard = ANY (@shards::integer[]) AND merchant_id = @merchant_id AND bills <> 0 AND provider <> '';

-- name: CoveredSeconds :one
-- How much of a span has any coverage.
SELECT coalesce(extract(epoch FROM sum(upper(part) - lower(part))), 0)::float8 FROM (
    SELECT unnest(range_agg(covered) * tstzmultirange(tstzrange(@start::timestamptz, @finish::timestamptz))) AS part
    FROM trade_coverage WHERE shard = @shard AND merchant_id = @merchant_id
) parts;

-- name: HasHeldMessages :one
SELECT EXISTS (SELECT FROM held_messages WHERE about = @about);
