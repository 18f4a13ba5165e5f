-- name: InsertPosts :exec
-- It takes the JSON of a list of postRow.
INSERT INTO posts (id, author_id, status, visibility, community_id, quoted_id, parent_id, root_id, ancestor_ids,
    text, media, mentions, hashtags, published_at, written_for, content_warning, attributes, reply_policy, private_at, created_at, edited_at, trashed_at, published_in)
SELECT p.id, p.author_id, p.status, p.visibility, p.community_id, p.quoted_id, p.parent_id, p.root_id, coalesce(p.ancestor_ids, '{}'),
    p.text, coalesce(p.media, '[]'), p.mentions, coalesce(p.hashtags, '{}'), CASE WHEN p.status <> 'DRAFT' THEN coalesce(p.created_at, clock_timestamp()) END, p.written_for,
    p.content_warning, p.attributes, coalesce(p.reply_policy, 'EVERYONE'),
    coalesce(p.private_at, (SELECT clock_timestamp() FROM communities c WHERE c.id = p.community_id AND c.is_private AND p.status <> 'DRAFT'),
        (SELECT min(o.opened_at) FROM community_openings o WHERE p.created_at IS NOT NULL AND o.community_id = p.community_id AND o.opened_at > p.created_at)),
    -- Only an imported post comes with dates, which can lie before its community was opened. It was published in no transaction here, so no feed counts it as new.
    coalesce(p.created_at, now()), p.edited_at, CASE WHEN p.status = 'TRASHED' THEN now() END, CASE WHEN p.created_at IS NULL THEN pg_current_xact_id() ELSE '0' END
FROM jsonb_populate_recordset(NULL::posts, @posts::jsonb) p;

-- name: PostExists :one
SELECT EXISTS (SELECT FROM posts WHERE id = @id);

-- name: LockOwnPost :one
SELECT * FROM posts WHERE id = @id AND author_id = @author_id AND status <> 'ERASED' FOR NO KEY UPDATE;

-- name: LockOncePublished :one
SELECT * FROM posts WHERE id = @id AND published_at IS NOT NULL AND status <> 'ERASED' FOR NO KEY UPDATE;

-- name: PlacesInThreads :many
SELECT p.id, p.root_id, p.community_id, p.ancestor_ids, (SELECT root.visibility FROM posts root WHERE root.id = coalesce(p.root_id, p.id)) AS root_visibility
FROM posts p WHERE p.id = ANY ((SELECT @ids::bigint[])::bigint[]);

-- name: EditPost :one
UPDATE posts
SET text = @content::jsonb ->> 'Text', media = @content::jsonb -> 'Media', content_warning = @content::jsonb ->> 'ContentWarning',
    attributes = @content::jsonb ->> 'Attributes', reply_policy = @reply_policy, mentions = @mentions, hashtags = @hashtags, visibility = @visibility,
    edited_at = CASE WHEN status = 'PUBLISHED' AND @content_changed::boolean THEN clock_timestamp() ELSE edited_at END,
    written_for = @written_for, private_at = CASE WHEN status = 'PUBLISHED' THEN sqlc.narg(private_at)::timestamptz END,
    version = version + 1
WHERE id = @id
RETURNING version;

-- name: SetPostStatus :one
UPDATE posts
SET status = @status, taken_down_by = @taken_down_by,
    published_at = coalesce(published_at, CASE WHEN @status::post_status = 'PUBLISHED' THEN clock_timestamp() END),
    private_at = CASE WHEN published_at IS NOT NULL THEN private_at
        ELSE (SELECT clock_timestamp() FROM communities c WHERE c.id = posts.community_id AND c.is_private AND @status::post_status = 'PUBLISHED') END,
    trashed_at = CASE WHEN @status::post_status = 'TRASHED' THEN coalesce(trashed_at, clock_timestamp()) END,
    version = posts.version + 1
WHERE posts.id = @id
RETURNING posts.version;

-- name: KeepVersion :exec
INSERT INTO post_versions (post_id, version, text, media, content_warning) SELECT p.id, p.version, p.text, p.media, p.content_warning FROM posts p WHERE p.id = @id;

-- name: LockReplyTo :one
SELECT p.is_hidden FROM posts p
WHERE p.id = @id AND p.status <> 'ERASED' AND (SELECT root.author_id FROM posts root WHERE root.id = p.root_id) = @host::bigint FOR NO KEY UPDATE;

-- name: SetHidden :one
UPDATE posts SET is_hidden = @is_hidden, version = version + 1 WHERE id = @id RETURNING version;
