-- name: InsertUser :one
WITH person AS (
    INSERT INTO users (id, subject, handle, display_name, bio, avatar_url, is_private, attributes, created_at)
    VALUES (coalesce((SELECT sqlc.narg(chosen_id)::bigint EXCEPT SELECT taken.id FROM users taken WHERE taken.id = sqlc.narg(chosen_id)), random_id()),
        @subject::text, @handle, @display_name, @bio, @avatar_url, @is_private, @attributes, coalesce(sqlc.narg(created_at)::timestamptz, now()))
    ON CONFLICT (subject) DO NOTHING
    RETURNING id, version
), inbox AS (
    INSERT INTO inboxes (user_id) SELECT id FROM person
), favorites AS (
    INSERT INTO favorite_lists (user_id, revision) SELECT id, 0 FROM person
)
SELECT id, version FROM person;

-- name: LockProfile :one
SELECT handle, display_name, bio, avatar_url, is_private, attributes FROM users WHERE id = @id FOR NO KEY UPDATE;

-- name: UpdateProfile :one
UPDATE users
SET handle = @handle, display_name = @display_name, bio = @bio, avatar_url = @avatar_url, is_private = @is_private, attributes = @attributes,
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
    SELECT u.id, u.subject, u.status, lower(u.handle) AS handle FROM users u WHERE u.id = @id FOR UPDATE
), queued AS (
    INSERT INTO erasures (user_id) VALUES (@id) ON CONFLICT DO NOTHING
), held AS (
    INSERT INTO held_handles (digest, holder, expires_at)
    SELECT subject_digest(person.handle), subject_digest(person.handle || ' ' || person.subject), now() + interval '30 days' FROM person
    ON CONFLICT (digest) DO UPDATE SET holder = excluded.holder, expires_at = excluded.expires_at
), remembered AS (
    INSERT INTO suspended_subjects (digest, user_id) SELECT subject_digest(person.subject), person.id FROM person WHERE person.status = 'SUSPENDED'
), bans AS (
    INSERT INTO kept_bans SELECT subject_digest(person.subject), a.community_id, a.authority, a.ends_at
    FROM person JOIN sanctions s ON s.user_id = person.id AND s.kind = 'BAN' JOIN moderation_actions a ON a.id = s.action_id
)
UPDATE users SET status = 'DELETED', subject = NULL, version = version + 1 FROM person WHERE users.id = person.id RETURNING version;

-- name: ResumeBans :exec
WITH kept AS (
    DELETE FROM kept_bans WHERE digest = subject_digest(@subject::text) RETURNING *
), logged AS (
    INSERT INTO moderation_actions (kind, subject, user_id, community_id, authority, ends_at, reason)
    SELECT 'BAN', 'user_' || @user_id::bigint, @user_id::bigint, kept.community_id, kept.authority, kept.ends_at, 'Carried over from a deleted account.'
    FROM kept WHERE (kept.ends_at > now()) IS NOT FALSE RETURNING *
)
INSERT INTO sanctions SELECT l.id, l.kind, l.subject, l.user_id, l.community_id, l.ends_at, l.occurred_at FROM logged l;

-- name: SubjectIsSuspended :one
SELECT EXISTS (SELECT FROM suspended_subjects WHERE digest = subject_digest(@subject::text));

-- name: ReinstateSubject :execrows
DELETE FROM suspended_subjects WHERE user_id = @user_id;

-- name: HandleIsHeld :one
SELECT EXISTS (SELECT FROM held_handles
    WHERE digest = subject_digest(lower(@handle::text)) AND holder <> subject_digest(lower(@handle::text) || ' ' || @subject::text) AND expires_at > now());

-- name: EndFinishedExport :exec
DELETE FROM account_exports WHERE user_id = @user_id AND status <> 'RUNNING';

-- name: BeginExport :one
-- It returns the one that is running, if there is one. xmax is 0 in a new row.
INSERT INTO account_exports (user_id) VALUES (@user_id) ON CONFLICT (user_id) DO UPDATE SET user_id = excluded.user_id RETURNING id, (xmax = 0)::boolean AS is_new;

-- name: Pin :execrows
INSERT INTO pins (user_id, post_id) SELECT p.author_id, p.id FROM posts p WHERE p.id = @post_id AND p.author_id = @user_id AND p.status = 'PUBLISHED'
ON CONFLICT (user_id) DO UPDATE SET post_id = excluded.post_id;

-- name: Unpin :exec
DELETE FROM pins WHERE user_id = @user_id AND post_id = @post_id;
