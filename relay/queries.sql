-- name: ClaimPending :many
-- Ids are drawn before commit, so a slow transaction can land below an id already sent.
-- Claiming by state finds that row; following the highest id seen would skip it for good.
WITH pending AS MATERIALIZED (
    SELECT id, pg_column_size(envelope) AS size FROM outbox
    WHERE sent_at IS NULL AND outbox.id > @above AND (leased_until IS NULL OR leased_until < now())
    ORDER BY id LIMIT @most
    FOR UPDATE SKIP LOCKED
)
UPDATE outbox SET leased_until = now() + make_interval(secs => @lease_seconds)
-- A batch is bounded in bytes too, since one event can name a thousand bills.
WHERE outbox.id = ANY (ARRAY(
    SELECT sized.id FROM (SELECT p.id, sum(p.size) OVER (ORDER BY p.id) - p.size AS preceding FROM pending p) sized
    WHERE sized.preceding < 2000000
))
RETURNING outbox.id, topic, aggregate_id, envelope, created_at;

-- name: MarkSent :exec
-- A restore hands the same ids to later events, which a relay that was held up meanwhile has not sent.
UPDATE outbox SET sent_at = now(), leased_until = NULL WHERE id = ANY (@ids::bigint[]) AND created_at <= @newest::timestamptz;

-- name: EndLease :exec
UPDATE outbox SET leased_until = NULL WHERE id = ANY (@ids::bigint[]);

-- name: Park :exec
INSERT INTO dead_letters (fingerprint, topic, key, message, consumers, reason)
VALUES (@fingerprint, @topic, @key, @message, ARRAY[@consumer::text], @reason)
ON CONFLICT (fingerprint) DO UPDATE SET consumers = dead_letters.consumers || excluded.consumers
WHERE NOT dead_letters.consumers @> excluded.consumers;

-- name: Latest :many
SELECT envelope FROM outbox WHERE topic = @topic AND created_at < now() - make_interval(secs => @age_seconds)
ORDER BY created_at DESC LIMIT @most;

-- name: PruneSent :execrows
DELETE FROM outbox WHERE id IN (
    SELECT o.id FROM outbox o
    WHERE o.topic = ANY (@topics::text[]) AND o.created_at < now() - make_interval(secs => @kept_seconds)
        AND o.sent_at < now() - make_interval(secs => @kept_seconds)
    LIMIT @most FOR UPDATE SKIP LOCKED
);

-- name: LastID :one
SELECT coalesce(max(id), 0)::bigint FROM outbox;

-- name: LastPending :one
SELECT coalesce(max(id), 0)::bigint FROM outbox WHERE sent_at IS NULL;

-- name: SentUpTo :one
SELECT NOT EXISTS (SELECT FROM outbox WHERE sent_at IS NULL AND id <= @id);

-- name: Backlog :one
SELECT count(*)::integer AS pending, coalesce(extract(epoch FROM now() - min(created_at)), 0)::float8 AS oldest_seconds FROM outbox WHERE sent_at IS NULL;

-- name: SentAfter :many
SELECT id, created_at, aggregate_id, envelope FROM outbox
WHERE topic = @topic AND created_at >= @created_at::timestamptz AND (created_at, id) > (@created_at::timestamptz, @id::bigint)
    AND created_at <= @until::timestamptz AND sent_at IS NOT NULL
ORDER BY created_at, id LIMIT @most;

-- name: CountDeadLetters :one
SELECT count(*)::integer FROM dead_letters;

-- name: DeadLetterIDs :many
SELECT id FROM dead_letters;

-- name: DeadLettersAfter :many
SELECT * FROM dead_letters WHERE id > @after ORDER BY id LIMIT @most;

-- name: TakeDeadLetters :many
DELETE FROM dead_letters WHERE id = ANY (@ids::bigint[]) RETURNING *;
