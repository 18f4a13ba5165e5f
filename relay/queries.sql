-- name: ClaimPending :many
-- Ids are drawn before commit, so a slow transaction can land below an id already sent.
-- Claiming by state finds that row; following the highest id seen would skip it for good.
WITH pending AS MATERIALIZED (
    SELECT id FROM outbox
    WHERE sent_at IS NULL AND (leased_until IS NULL OR leased_until < now())
    ORDER BY id LIMIT @most
    FOR UPDATE SKIP LOCKED
)
UPDATE outbox SET leased_until = now() + make_interval(secs => @lease_seconds)
WHERE id = ANY (ARRAY(SELECT id FROM pending))
RETURNING outbox.id, topic, aggregate_id, envelope;

-- name: MarkSent :exec
UPDATE outbox SET sent_at = now(), leased_until = NULL WHERE id = ANY (@ids::bigint[]);

-- name: EndLease :exec
UPDATE outbox SET leased_until = NULL WHERE id = ANY (@ids::bigint[]);

-- name: Park :exec
INSERT INTO dead_letters (fingerprint, topic, key, message, consumers, reason)
VALUES (@fingerprint, @topic, @key, @message, ARRAY[@consumer::text], @reason)
ON CONFLICT (fingerprint) DO UPDATE SET consumers = dead_letters.consumers || excluded.consumers
WHERE NOT dead_letters.consumers @> excluded.consumers;
