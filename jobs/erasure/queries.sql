-- name: LockErasure :one
SELECT user_id FROM erasures WHERE user_id = @user_id FOR UPDATE;

-- name: PostsOf :many
SELECT id FROM posts WHERE author_id = @user_id AND status <> 'ERASED' ORDER BY created_at, id LIMIT @most FOR NO KEY UPDATE;

-- name: ExpiredTrash :many
SELECT id FROM posts WHERE status = 'TRASHED' AND trashed_at < now() - interval '30 days' LIMIT @most FOR NO KEY UPDATE SKIP LOCKED;

-- name: ErasePosts :many
WITH uncount AS (
    UPDATE post_counts c SET replies = c.replies - gone.replies
    FROM (
        SELECT parent_id, count_slot(author_id) AS slot, count(*) AS replies FROM posts
        WHERE id = ANY (@ids::bigint[]) AND status = 'PUBLISHED' GROUP BY 1, 2
    ) gone
    WHERE c.post_id = gone.parent_id AND c.slot = gone.slot
), versions AS (
    DELETE FROM post_versions WHERE post_id = ANY (@ids::bigint[])
), uploads AS (
    DELETE FROM uploads WHERE post_id = ANY (@ids::bigint[])
), take_downs AS (
    DELETE FROM sanctions WHERE subject = ANY (ARRAY(SELECT 'post_' || unnest(@ids::bigint[])))
)
UPDATE posts SET status = 'ERASED', text = '', content_warning = NULL, attributes = NULL, media = '[]', mentions = '[]', hashtags = '{}', version = version + 1
WHERE id = ANY (@ids::bigint[])
RETURNING posts.id, posts.version;

-- name: EraseLikes :execrows
WITH gone AS (
    DELETE FROM likes l WHERE l.user_id = @user_id AND l.post_id IN (SELECT s.post_id FROM likes s WHERE s.user_id = @user_id LIMIT @most)
    RETURNING l.post_id
)
UPDATE post_counts c SET likes = likes - 1 FROM gone WHERE c.post_id = gone.post_id AND c.slot = count_slot(@user_id);

-- name: EraseReposts :execrows
WITH gone AS (
    UPDATE reposts r SET ended_at = now()
    WHERE r.id IN (SELECT s.id FROM reposts s WHERE s.user_id = @user_id AND s.ended_at IS NULL LIMIT @most)
    RETURNING r.post_id
)
UPDATE post_counts c SET reposts = c.reposts - 1 FROM gone WHERE c.post_id = gone.post_id AND c.slot = count_slot(@user_id);

-- name: LockFollowParties :many
-- In id order, as every change between people locks them.
SELECT u.id FROM users u WHERE u.id = @user_id::bigint OR u.id = ANY (ARRAY(
    SELECT followee_id FROM follows WHERE follower_id = @user_id::bigint
    UNION ALL SELECT follower_id FROM follows WHERE followee_id = @user_id::bigint AND accepted_at IS NOT NULL
    UNION ALL SELECT follower_id FROM follows WHERE followee_id = @user_id::bigint AND accepted_at IS NULL
    LIMIT @most
))
ORDER BY u.id FOR NO KEY UPDATE;

-- name: EraseFollows :many
-- Returns the parties, and whether each has lost a follower.
WITH gone AS (
    DELETE FROM follows
    WHERE follower_id = @user_id::bigint AND followee_id = ANY (@parties::bigint[])
        OR followee_id = @user_id::bigint AND follower_id = ANY (@parties::bigint[])
    RETURNING follower_id, followee_id, accepted_at
)
UPDATE users u
SET follower_count = follower_count - (SELECT count(accepted_at) FROM gone WHERE followee_id = u.id),
    following_count = following_count - (SELECT count(accepted_at) FROM gone WHERE follower_id = u.id)
WHERE u.id = ANY (@parties::bigint[])
RETURNING u.id, EXISTS (SELECT FROM gone WHERE followee_id = u.id AND accepted_at IS NOT NULL) AS lost_a_follower;

-- name: EraseBlocks :execrows
DELETE FROM blocks WHERE (blocker_id, blocked_id) IN (
    SELECT b.blocker_id, b.blocked_id FROM blocks b WHERE b.blocker_id = @user_id OR b.blocked_id = @user_id LIMIT @most
);

-- name: EraseMutes :execrows
DELETE FROM mutes WHERE (muter_id, muted_id) IN (
    SELECT m.muter_id, m.muted_id FROM mutes m WHERE m.muter_id = @user_id OR m.muted_id = @user_id LIMIT @most
);

-- name: EraseImportedTies :execrows
DELETE FROM imported_records WHERE digest = ANY (ARRAY(
    SELECT r.digest FROM imported_records r WHERE r.id = 0 AND (r.person_id = @user_id::bigint OR r.other_id = @user_id::bigint) LIMIT @most
));

-- name: EraseImportedTerms :execrows
UPDATE imported_records SET terms = NULL, person_id = NULL WHERE digest = ANY (ARRAY(
    SELECT r.digest FROM imported_records r WHERE r.person_id = @user_id::bigint AND r.id <> 0 LIMIT @most
));

-- name: EraseVisits :execrows
DELETE FROM visits v WHERE v.user_id = @user_id AND v.post_id IN (SELECT s.post_id FROM visits s WHERE s.user_id = @user_id LIMIT @most);

-- name: EraseFilings :execrows
-- What they reported stays in the queue, without their comment or their id.
UPDATE report_filings SET reporter_id = -random_id(), comment = NULL
WHERE ctid = ANY (ARRAY(SELECT f.ctid FROM report_filings f WHERE f.reporter_id = @user_id LIMIT @most FOR UPDATE));

-- name: EraseEvidence :execrows
UPDATE report_filings SET evidence = NULL, comment = NULL WHERE ctid = ANY (ARRAY(
    SELECT f.ctid FROM reports r JOIN report_filings f ON f.report_id = r.id
    WHERE r.accused_id = @user_id AND (f.evidence IS NOT NULL OR f.comment IS NOT NULL) LIMIT @most FOR UPDATE OF f
));

-- name: EraseReasons :execrows
UPDATE moderation_actions SET reason = NULL
WHERE id IN (SELECT a.id FROM moderation_actions a WHERE a.user_id = @user_id AND a.reason IS NOT NULL LIMIT @most);

-- name: EraseFavorites :one
-- They are removed at a new revision, so that the projection follows.
WITH list AS (
    UPDATE favorite_lists SET revision = revision + 1 WHERE favorite_lists.user_id = @user_id RETURNING revision
), gone AS (
    UPDATE favorites f SET removed_at = now(), folder_id = NULL, revision = (SELECT revision FROM list)
    WHERE f.id IN (SELECT s.id FROM favorites s WHERE s.user_id = @user_id AND s.removed_at IS NULL LIMIT @most)
    RETURNING 1
)
SELECT revision, (SELECT count(*) FROM gone) AS removed FROM list;

-- name: EraseProfile :one
-- When they opened a community stays, since it keeps an older post private if that is imported later.
WITH folders AS (DELETE FROM favorite_folders WHERE favorite_folders.user_id = @user_id),
    keys AS (DELETE FROM idempotency_keys WHERE idempotency_keys.user_id = @user_id),
    requests AS (DELETE FROM community_members WHERE community_members.user_id = @user_id),
    invitations AS (DELETE FROM community_invitations WHERE community_invitations.user_id = @user_id),
    bans AS (DELETE FROM sanctions WHERE sanctions.user_id = @user_id AND kind = 'BAN'),
    words AS (DELETE FROM muted_words WHERE muted_words.user_id = @user_id),
    threads AS (DELETE FROM muted_threads WHERE muted_threads.user_id = @user_id),
    exports AS (DELETE FROM account_exports WHERE account_exports.user_id = @user_id),
    uploads AS (DELETE FROM uploads WHERE uploads.user_id = @user_id),
    preferences AS (DELETE FROM notification_preferences WHERE notification_preferences.user_id = @user_id),
    devices AS (DELETE FROM push_devices WHERE push_devices.user_id = @user_id),
    pushes AS (DELETE FROM pushes WHERE pushes.user_id = @user_id),
    pins AS (DELETE FROM pins WHERE pins.user_id = @user_id),
    imports AS (
        UPDATE statement_imports i SET created_by = nullif(i.created_by, @user_id), undone_by = nullif(i.undone_by, @user_id) WHERE i.created_by = @user_id OR i.undone_by = @user_id
    ),
    periods AS (UPDATE closed_periods SET closed_by = NULL WHERE closed_periods.closed_by = @user_id),
    done AS (DELETE FROM erasures WHERE erasures.user_id = @user_id)
UPDATE users SET handle = '', display_name = '', bio = '', avatar_url = NULL, attributes = NULL, version = version + 1
WHERE users.id = @user_id
RETURNING version;

-- name: ExpireIdempotencyKeys :execrows
DELETE FROM idempotency_keys WHERE (user_id, key) IN (
    SELECT k.user_id, k.key FROM idempotency_keys k WHERE k.expires_at < now() LIMIT @most FOR UPDATE SKIP LOCKED
);

-- name: ExpireInboxChanges :execrows
DELETE FROM inbox_changes WHERE (user_id, revision) IN (
    SELECT c.user_id, c.revision FROM inbox_changes c WHERE c.created_at < now() - interval '7 days' LIMIT @most FOR UPDATE SKIP LOCKED
);

-- name: ExpireEndedReposts :execrows
DELETE FROM reposts WHERE id IN (
    SELECT r.id FROM reposts r WHERE r.ended_at < now() - interval '1 day' LIMIT @most FOR UPDATE SKIP LOCKED
);

-- name: ExpireTiesToClosedCommunities :one
WITH closed AS (
    SELECT id FROM communities WHERE is_closed
), requests AS (
    DELETE FROM community_members WHERE ctid = ANY (ARRAY(
        SELECT m.ctid FROM closed JOIN community_members m ON m.community_id = closed.id AND m.joined_at IS NULL LIMIT @most::integer)) RETURNING 1
), members AS (
    DELETE FROM community_members WHERE ctid = ANY (ARRAY(
        SELECT m.ctid FROM closed JOIN community_members m ON m.community_id = closed.id AND m.joined_at IS NOT NULL LIMIT @most::integer)) RETURNING 1
), invitations AS (
    DELETE FROM community_invitations WHERE ctid = ANY (ARRAY(
        SELECT i.ctid FROM closed JOIN community_invitations i ON i.community_id = closed.id LIMIT @most::integer)) RETURNING 1
), bans AS (
    -- The posts of a community that was only abandoned can still be read, so its bans stay.
    DELETE FROM sanctions WHERE ctid = ANY (ARRAY(
        SELECT s.ctid FROM communities c JOIN sanctions s ON s.community_id = c.id AND s.kind = 'BAN' WHERE c.is_closed AND c.is_deleted LIMIT @most::integer)) RETURNING 1
)
SELECT count(*) FROM (SELECT FROM requests UNION ALL SELECT FROM members UNION ALL SELECT FROM invitations UNION ALL SELECT FROM bans) gone;

-- name: ExpireEvidence :execrows
UPDATE report_filings SET evidence = NULL, comment = NULL WHERE ctid = ANY (ARRAY(
    SELECT f.ctid FROM report_filings f
    WHERE (f.comment IS NOT NULL OR f.evidence IS NOT NULL) AND f.filed_at < now() - interval '90 days' LIMIT @most FOR UPDATE SKIP LOCKED
));

-- name: ExpireMutedWords :execrows
DELETE FROM muted_words WHERE ctid = ANY (ARRAY(SELECT w.ctid FROM muted_words w WHERE w.ends_at < now() LIMIT @most FOR UPDATE SKIP LOCKED));

-- name: ExpireMutedThreads :execrows
DELETE FROM muted_threads WHERE ctid = ANY (ARRAY(SELECT t.ctid FROM muted_threads t WHERE t.ends_at < now() LIMIT @most FOR UPDATE SKIP LOCKED));

-- name: ExpireHeldHandles :execrows
DELETE FROM held_handles WHERE digest = ANY (ARRAY(SELECT h.digest FROM held_handles h WHERE h.expires_at < now() LIMIT @most FOR UPDATE SKIP LOCKED));

-- name: ExpireKeptBans :execrows
DELETE FROM kept_bans WHERE ctid = ANY (ARRAY(SELECT b.ctid FROM kept_bans b WHERE b.ends_at < now() LIMIT @most FOR UPDATE SKIP LOCKED));

-- name: ExpireExports :execrows
DELETE FROM account_exports WHERE id = ANY (ARRAY(SELECT e.id FROM account_exports e WHERE e.expires_at < now() LIMIT @most FOR UPDATE SKIP LOCKED));

-- name: ExpireErasedLists :one
-- An erased person's removed rows stay for a week, so that the projections can follow.
WITH erased AS (
    SELECT id FROM users WHERE status = 'DELETED'
), favorite AS (
    DELETE FROM favorites WHERE favorites.id IN (
        SELECT f.id FROM favorites f JOIN erased ON erased.id = f.user_id
        WHERE f.removed_at < now() - interval '7 days' AND NOT EXISTS (SELECT FROM erasures e WHERE e.user_id = erased.id) LIMIT @most)
    RETURNING 1
), notification AS (
    DELETE FROM notifications WHERE notifications.id IN (
        SELECT n.id FROM notifications n JOIN erased ON erased.id = n.recipient_id
        WHERE n.removed_at < now() - interval '7 days' AND NOT EXISTS (SELECT FROM erasures e WHERE e.user_id = erased.id) LIMIT @most)
    RETURNING 1
)
SELECT ((SELECT count(*) FROM favorite) + (SELECT count(*) FROM notification))::bigint;

-- name: ExpireUploads :execrows
DELETE FROM uploads WHERE id = ANY (ARRAY(SELECT u.id FROM uploads u WHERE u.expires_at < now() AND u.post_id IS NULL AND NOT u.is_avatar LIMIT @most FOR UPDATE SKIP LOCKED));
