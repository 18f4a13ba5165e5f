-- name: Keys :one
SELECT public_key, private_key FROM push_keys;

-- name: OfferKeys :exec
INSERT INTO push_keys (public_key, private_key) VALUES (@public_key, @private_key) ON CONFLICT DO NOTHING;

-- name: Register :exec
-- A browser that another person signs in to gets a new id, so that nothing of the first one's reaches it.
INSERT INTO push_devices AS d (user_id, endpoint, p256dh, auth) VALUES (@user_id, @endpoint, @p256dh, @auth)
ON CONFLICT (endpoint) DO UPDATE
SET id = CASE WHEN d.user_id = excluded.user_id THEN d.id ELSE excluded.id END, user_id = excluded.user_id, p256dh = excluded.p256dh, auth = excluded.auth, created_at = now();

-- name: KeepLatestDevices :exec
DELETE FROM push_devices WHERE id IN (SELECT d.id FROM push_devices d WHERE d.user_id = @user_id ORDER BY d.created_at DESC OFFSET @most);

-- name: Unregister :exec
DELETE FROM push_devices WHERE user_id = @user_id AND endpoint = @endpoint;

-- name: Run :one
SELECT p.user_id, p.device_id, p.sent, p.failures, extract(epoch FROM p.due_at - now())::float8 AS seconds_left, u.subject, d.endpoint, d.p256dh, d.auth,
    (SELECT coalesce(max(c.number), 0) FROM push_causes c WHERE c.push_id = p.id)::bigint AS last_cause
FROM pushes p JOIN users u ON u.id = p.user_id LEFT JOIN push_devices d ON d.id = p.device_id WHERE p.id = @id;

-- name: LiveCauses :many
-- Of the latest causes, those that still hold, are still wanted, and have not been read.
SELECT c.kind, c.actor_id, c.target_id, c.notification_id FROM (
    SELECT * FROM push_causes latest WHERE latest.push_id = @push_id AND latest.number <= @up_to ORDER BY latest.number DESC LIMIT 100
) c
WHERE c.occasion = cause_occasion(c.kind, @user_id::bigint, c.actor_id, c.target_id)
    AND coalesce((SELECT wanted.push FROM wanted_by(@user_id::bigint, c.kind, c.actor_id) wanted), true)
    AND (c.notification_id = 0 OR (SELECT NOT shown.is_read FROM inbox_of(@user_id::bigint) shown WHERE shown.id = c.notification_id))
ORDER BY c.number DESC;

-- name: Postpone :exec
WITH done AS (DELETE FROM push_causes WHERE push_id = @id AND number <= @done_up_to)
UPDATE pushes p SET sent = @sent, failures = @failures, due_at = now() + make_interval(secs => @seconds) WHERE p.id = @id;

-- name: LockRun :exec
SELECT FROM pushes WHERE id = @id FOR UPDATE;

-- name: EndIfIdle :execrows
DELETE FROM pushes p WHERE p.id = @id AND NOT EXISTS (SELECT FROM push_causes c WHERE c.push_id = p.id);
