-- name: AddPushCauses :exec
-- The update locks a run of pushes, so that it cannot end while it gains a cause.
WITH run AS (
    INSERT INTO pushes AS p (user_id, device_id)
    SELECT d.user_id, d.id FROM push_devices d WHERE d.user_id = ANY (@recipients::bigint[])
    UNION SELECT unnest(@recipients::bigint[]), 0 WHERE @has_own_sender::boolean
    ON CONFLICT (user_id, device_id) DO UPDATE SET sent = p.sent RETURNING p.id, p.user_id
)
INSERT INTO push_causes (push_id, kind, actor_id, target_id, occasion, notification_id)
SELECT run.id, cause.kind, cause.actor_id, cause.target_id, cause.occasion, coalesce(cause.notification_id, 0)
FROM json_populate_recordset(NULL::notification_causes, @causes::json) WITH ORDINALITY cause JOIN run ON run.user_id = cause.recipient_id ORDER BY cause.ordinality;

-- name: SetPreference :exec
INSERT INTO notification_preferences (user_id, kind, inbox, push, only_followed) VALUES (@user_id, @kind, @inbox, @push, @only_followed)
ON CONFLICT (user_id, kind) DO UPDATE SET inbox = excluded.inbox, push = excluded.push, only_followed = excluded.only_followed;
