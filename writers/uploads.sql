-- name: LockUploads :exec
SELECT pg_advisory_xact_lock(2, hashint8(@user_id::bigint));

-- name: UploadsHeld :one
SELECT count(*) AS files, coalesce(sum(bytes), 0)::bigint AS bytes FROM uploads WHERE user_id = @user_id AND expires_at > now();

-- name: InsertUpload :one
INSERT INTO uploads (user_id, token, bytes, content_type, name) VALUES (@user_id, @token, @bytes, @content_type, @name) RETURNING id;

-- name: UploadByToken :one
SELECT up.id, up.bytes, up.has_arrived FROM uploads up JOIN users u ON u.id = up.user_id WHERE up.token = @token AND up.expires_at > now() AND u.status = 'ACTIVE';

-- name: MarkArrived :execrows
UPDATE uploads SET has_arrived = true WHERE id = @id;

-- name: ExistingUploads :many
SELECT id FROM uploads WHERE id = ANY (@ids::bigint[]);
