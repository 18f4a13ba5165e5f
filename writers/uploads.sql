-- name: LockUploads :exec
SELECT pg_advisory_xact_lock(2, hashint8(@user_id::bigint));

-- name: UploadsHeld :one
SELECT count(*) AS files, coalesce(sum(bytes), 0)::bigint AS bytes FROM uploads WHERE user_id = @user_id AND expires_at > now();

-- name: InsertUpload :one
INSERT INTO uploads (user_id, token, bytes, content_type, kind, name) VALUES (@user_id, @token, @bytes, @content_type, @kind, @name) RETURNING id;

-- name: UploadByToken :one
SELECT up.id, up.bytes, up.status FROM uploads up JOIN users u ON u.id = up.user_id WHERE up.token = @token AND up.expires_at > now() AND u.status = 'ACTIVE';

-- name: MarkArrived :execrows
UPDATE uploads SET status = CASE WHEN status <> 'WAITING' THEN status WHEN kind = '' THEN 'READY' ELSE 'PROCESSING' END WHERE id = @id;

-- name: ExistingUploads :many
SELECT id FROM uploads WHERE id = ANY (@ids::bigint[]);

-- name: LockUsableUploads :many
SELECT * FROM uploads WHERE id = ANY (@ids::bigint[]) AND user_id = @user_id AND (expires_at > now() OR post_id IS NOT NULL OR is_avatar) ORDER BY id FOR UPDATE;

-- name: AttachToPost :exec
UPDATE uploads SET post_id = @post_id WHERE id = ANY (@ids::bigint[]);

-- name: SetAvatarUpload :exec
-- The one before is left to expire. The id 0 is none.
WITH replaced AS (UPDATE uploads old SET is_avatar = false WHERE old.user_id = @user_id AND old.is_avatar AND old.id <> @id)
UPDATE uploads new SET is_avatar = true WHERE new.id = @id;
