-- name: InsertUser :one
WITH person AS (
    INSERT INTO users (id, subject, handle, display_name, bio, avatar_url, is_private)
    VALUES (coalesce((SELECT sqlc.narg(chosen_id)::bigint EXCEPT SELECT taken.id FROM users taken WHERE taken.id = sqlc.narg(chosen_id)), random_id()),
        @subject::text, @handle, @display_name, @bio, @avatar_url, @is_private)
    ON CONFLICT (subject) DO NOTHING
    RETURNING id, version
), inbox AS (
    INSERT INTO inboxes (user_id) SELECT id FROM person
), favorites AS (
    INSERT INTO favorite_lists (user_id, revision) SELECT id, 0 FROM person
)
SELECT id, version FROM person;

-- name: LockProfile :one
SELECT handle, display_name, bio, avatar_url, is_private FROM users WHERE id = @id FOR NO KEY UPDATE;

-- name: UpdateProfile :one
UPDATE users
SET handle = @handle, display_name = @display_name, bio = @bio, avatar_url = @avatar_url, is_private = @is_private,
    was_opened = was_opened OR is_private AND NOT @is_private,
    version = version + 1
WHERE id = @id
RETURNING version;

-- name: RaiseFeedRevision :one
-- It numbers the events of a person's relations, and outdates their cached FOR_YOU ranking.
UPDATE users SET feed_revision = feed_revision + 1 WHERE id = @id RETURNING feed_revision;

-- name: SetUserStatus :one
UPDATE users SET status = @status WHERE id = @id AND status <> 'DELETED' RETURNING version;

-- name: DeleteUser :one
-- The lock is taken first, so that the status is the one that the deletion replaces.
WITH person AS (
    SELECT u.id, u.subject, u.status FROM users u WHERE u.id = @id FOR UPDATE
), queued AS (
    INSERT INTO erasures (user_id) VALUES (@id) ON CONFLICT DO NOTHING
), remembered AS (
    INSERT INTO suspended_subjects (digest, user_id) SELECT subject_digest(person.subject), person.id FROM person WHERE person.status = 'SUSPENDED'
)
UPDATE users SET status = 'DELETED', subject = NULL, version = version + 1 FROM person WHERE users.id = person.id RETURNING version;

-- name: SubjectIsSuspended :one
SELECT EXISTS (SELECT FROM suspended_subjects WHERE digest = subject_digest(@subject::text));

-- name: ReinstateSubject :execrows
DELETE FROM suspended_subjects WHERE user_id = @user_id;
