-- name: ObstaclesToProfiles :many
-- One for each person, in order, and empty if there is none.
SELECT CASE
    WHEN EXISTS (SELECT FROM users u WHERE u.subject = p.subject OFFSET 0) THEN 'its subject has a profile already'
    WHEN EXISTS (SELECT FROM suspended_subjects s WHERE s.digest = subject_digest(p.subject) OFFSET 0) THEN 'its subject is suspended'
    WHEN EXISTS (SELECT FROM users u WHERE lower(u.handle) = p.handle AND u.status <> 'DELETED' OFFSET 0) OR EXISTS (SELECT FROM held_handles h
        WHERE h.digest = subject_digest(p.handle) AND h.holder <> subject_digest(p.handle || ' ' || p.subject) AND h.expires_at > now() OFFSET 0) THEN 'its handle is taken'
    ELSE '' END::text
FROM (SELECT generate_subscripts(@subjects::text[], 1) AS place, unnest(@subjects::text[]) AS subject, lower(unnest(@handles::text[])) AS handle) p ORDER BY p.place;

-- name: TakenSlugs :many
SELECT lower(slug)::text FROM communities WHERE lower(slug) = ANY (@folded::text[]) AND NOT is_closed;

-- name: HoldPeople :many
-- The weakest lock, as every write takes on its actor.
SELECT id FROM users WHERE id = ANY (@ids::bigint[]) AND status <> 'DELETED' ORDER BY id FOR KEY SHARE;

-- name: LockPeople :many
SELECT id FROM users WHERE id = ANY (@ids::bigint[]) AND status <> 'DELETED' ORDER BY id FOR NO KEY UPDATE;

-- name: DateMember :exec
UPDATE community_members SET created_at = @at::timestamptz, joined_at = CASE WHEN joined_at IS NOT NULL THEN @at::timestamptz END WHERE community_id = @community_id AND user_id = @user_id;

-- name: DateBlock :exec
UPDATE blocks SET created_at = least(created_at, @at::timestamptz) WHERE blocker_id = @person AND blocked_id = @target;

-- name: DateMute :exec
UPDATE mutes SET created_at = least(created_at, @at::timestamptz) WHERE muter_id = @person AND muted_id = @target;

-- name: LockCommunities :exec
SELECT FROM communities WHERE id = ANY (@ids::bigint[]) ORDER BY id FOR NO KEY UPDATE;

-- name: MayHaveWidened :many
-- The threads among some posts' whose audience may have grown since they were imported.
SELECT p.id FROM posts p WHERE p.id = ANY ((SELECT @ids::bigint[])::bigint[]) AND p.community_id IS NULL AND (
    SELECT root.audience_revision > 0 OR (SELECT host.was_opened FROM users host WHERE host.id = root.author_id) FROM posts root WHERE root.id = coalesce(p.root_id, p.id));

-- name: BlockedPairs :many
SELECT p.one::bigint AS one, p.other::bigint AS other FROM (SELECT unnest(@ones::bigint[]) AS one, unnest(@others::bigint[]) AS other) p
WHERE EXISTS (SELECT FROM blocks WHERE (blocker_id, blocked_id) IN ((p.one, p.other), (p.other, p.one)) OFFSET 0);

-- name: ImportFollows :many
-- Returns the new ones, each with its follower's feed revision. A private account's are accepted a moment later, which says that it approved them.
WITH added AS (
    INSERT INTO follows (follower_id, followee_id, created_at, accepted_at)
    SELECT f.follower, f.followee, f.at, (
        SELECT f.at + u.is_private::integer * interval '1 microsecond' FROM users u WHERE u.id = f.followee AND NOT f.is_pending AND NOT (f.is_claim AND u.is_private)
    ) FROM (
        SELECT unnest(@followers::bigint[]) AS follower, unnest(@followees::bigint[]) AS followee, unnest(@times::timestamptz[]) AS at,
            unnest(@are_pending::boolean[]) AS is_pending, unnest(@are_claims::boolean[]) AS is_claim
    ) f
    ON CONFLICT DO NOTHING RETURNING follower_id, followee_id, accepted_at
), counted AS (
    UPDATE users u SET following_count = u.following_count + c.following, follower_count = u.follower_count + c.followers, feed_revision = u.feed_revision + c.acts
    FROM (
        SELECT side.id, sum(side.following) AS following, sum(side.followers) AS followers, sum(side.acts) AS acts FROM (
            SELECT follower_id AS id, (accepted_at IS NOT NULL)::integer AS following, 0 AS followers, 1 AS acts FROM added
            UNION ALL SELECT followee_id, 0, 1, 0 FROM added WHERE accepted_at IS NOT NULL
        ) side GROUP BY side.id
    ) c WHERE u.id = c.id RETURNING u.id, u.feed_revision
)
SELECT added.follower_id, added.followee_id, (added.accepted_at IS NULL)::boolean AS is_pending, counted.feed_revision FROM added JOIN counted ON counted.id = added.follower_id;

-- name: ImportLikes :many
INSERT INTO likes (user_id, post_id, created_at) SELECT unnest(@users::bigint[]), unnest(@posts::bigint[]), unnest(@times::timestamptz[])
ON CONFLICT DO NOTHING RETURNING user_id, post_id;

-- name: ImportReposts :many
INSERT INTO reposts (user_id, post_id, created_at, created_in) SELECT unnest(@users::bigint[]), unnest(@posts::bigint[]), unnest(@times::timestamptz[]), '0'
ON CONFLICT DO NOTHING RETURNING user_id, post_id;

-- name: CountEach :exec
-- Count for many acts, in one order, so that two such statements cannot deadlock.
INSERT INTO post_counts (post_id, slot, likes, replies, reposts)
SELECT act.post_id, count_slot(act.user_id), count(*) * @likes::integer, count(*) * @replies::integer, count(*) * @reposts::integer
FROM (SELECT unnest(@posts::bigint[]) AS post_id, unnest(@users::bigint[]) AS user_id) act GROUP BY 1, 2 ORDER BY 1, 2
ON CONFLICT (post_id, slot) DO UPDATE
SET likes = post_counts.likes + excluded.likes, replies = post_counts.replies + excluded.replies, reposts = post_counts.reposts + excluded.reposts;

-- name: ImportFavorites :many
-- Returns each list's new revision. A favorite that was removed here stays so.
WITH revised AS (
    UPDATE favorite_lists l SET revision = l.revision + 1
    WHERE l.user_id IN (SELECT locked.user_id FROM favorite_lists locked WHERE locked.user_id = ANY (@users::bigint[]) ORDER BY locked.user_id FOR UPDATE) RETURNING l.user_id, l.revision
), saved AS (
    INSERT INTO favorites (user_id, post_id, revision, saved_at, published_at)
    SELECT f.user_id, f.post_id, revised.revision, f.at, (SELECT p.published_at FROM posts p WHERE p.id = f.post_id)
    FROM (SELECT unnest(@users::bigint[]) AS user_id, unnest(@posts::bigint[]) AS post_id, unnest(@times::timestamptz[]) AS at) f JOIN revised ON revised.user_id = f.user_id
    ON CONFLICT DO NOTHING
)
SELECT user_id, revision FROM revised;

-- name: RecordAsTold :exec
-- Causes without a notification, so that a later edit does not tell anyone of an old reply, quote or mention.
INSERT INTO notification_causes (recipient_id, actor_id, kind, target_id, occasion, occurred_at)
SELECT unnest(@recipients::bigint[]), unnest(@actors::bigint[]), unnest(@kinds::text[])::notification_kind, unnest(@posts::bigint[]), 0, now() ON CONFLICT DO NOTHING;
