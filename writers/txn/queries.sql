-- name: AddToOutbox :exec
INSERT INTO outbox (topic, aggregate_id, envelope, level)
SELECT unnest(@topics::text[]), unnest(@aggregate_ids::text[]), unnest(@envelopes::text[])::json, admitted_level(@level::integer);

-- name: LockViewers :many
-- The weakest lock: it blocks only an account's deletion. The inner SELECT spares a new plan for each short list.
-- The stamp of the screened terms comes along, which saves each post a round trip.
SELECT id, subject::text, status, (SELECT stamp FROM screening)::bigint AS terms_stamp FROM users WHERE subject = ANY ((SELECT @subjects::text[])::text[]) FOR KEY SHARE OF users;

-- name: GiveWayToLocks :exec
SELECT set_config('lock_timeout', '50ms', true);

-- name: InsertKey :exec
INSERT INTO idempotency_keys (user_id, key, fingerprint, object_id, expires_at) VALUES (@user_id, @key, @fingerprint, @object_id, now() + interval '24 hours');

-- name: ClaimKey :execrows
-- Waits for any other transaction that is using the key.
INSERT INTO idempotency_keys (user_id, key, fingerprint, expires_at)
VALUES (@user_id, @key, @fingerprint, now() + interval '24 hours')
ON CONFLICT (user_id, key) DO UPDATE SET fingerprint = excluded.fingerprint, expires_at = excluded.expires_at
WHERE idempotency_keys.expires_at < now();

-- name: UsedKey :one
SELECT fingerprint, object_id FROM idempotency_keys WHERE user_id = @user_id AND key = @key;

-- name: BindKey :exec
UPDATE idempotency_keys SET object_id = @object_id WHERE user_id = @user_id AND key = @key;
