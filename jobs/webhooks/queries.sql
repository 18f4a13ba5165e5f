-- name: Introduce :exec
INSERT INTO webhook_endpoints (name, since) SELECT unnest(@names::text[]), @since::timestamptz ON CONFLICT DO NOTHING;

-- name: Add :exec
INSERT INTO webhook_deliveries (endpoint, event_id, event_name, body)
SELECT sent.endpoint, sent.event_id, sent.event_name, sent.body FROM (
    SELECT unnest(@endpoints::text[]) AS endpoint, unnest(@event_ids::text[]) AS event_id, unnest(@event_names::text[]) AS event_name,
        unnest(@bodies::text[]) AS body, unnest(@times::timestamptz[]) AS occurred_at
) sent
WHERE sent.occurred_at >= (SELECT e.since FROM webhook_endpoints e WHERE e.name = sent.endpoint)
ON CONFLICT DO NOTHING;

-- name: Due :many
SELECT id, event_id, body, attempts FROM webhook_deliveries WHERE endpoint = @endpoint AND status = 'PENDING' AND due_at <= now() ORDER BY due_at, id LIMIT @most;

-- name: Record :exec
UPDATE webhook_deliveries SET status = @status, answer = @answer, attempts = attempts + 1, due_at = now() + make_interval(secs => @seconds) WHERE id = @id AND status = 'PENDING';

-- name: Log :many
SELECT id, created_at, endpoint, event_id, event_name, status, attempts, answer FROM webhook_deliveries
WHERE @endpoint::text IN ('', endpoint) AND @status::text IN ('', status) AND id < @before ORDER BY id DESC LIMIT @most;

-- name: Replay :many
UPDATE webhook_deliveries SET status = 'PENDING', attempts = 0, due_at = now() WHERE id IN (
    SELECT d.id FROM webhook_deliveries d
    WHERE d.id > @after AND @endpoint::text IN ('', d.endpoint) AND @status::text IN ('', d.status) AND d.created_at >= @since
        AND (coalesce(cardinality(@ids::bigint[]), 0) = 0 OR d.id = ANY (@ids::bigint[]))
    ORDER BY d.id LIMIT 2000
) RETURNING id;

-- name: Prune :execrows
DELETE FROM webhook_deliveries WHERE id IN (SELECT d.id FROM webhook_deliveries d WHERE d.created_at < now() - interval '14 days' AND d.due_at < now() - interval '7 days' LIMIT 2000);
