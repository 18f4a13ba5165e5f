-- name: GatePost :one
SELECT hidden_by::text, status::post_status, in_open_thread::boolean FROM gate_posts(@viewer::bigint, ARRAY[@post_id::bigint]);

-- name: InsertPost :one
-- Feed watermarks rely on published_at being no earlier than the transaction's first lock.
INSERT INTO posts (author_id, status, visibility, community_id, quoted_id, parent_id, root_id, ancestor_ids,
    text, media, mentions, hashtags, published_at)
VALUES (@author_id, @status, @visibility, @community_id, @quoted_id, @parent_id, @root_id, coalesce(@ancestor_ids::bigint[], '{}'),
    @text, @media, @mentions, @hashtags,
    CASE WHEN @status::post_status = 'PUBLISHED' THEN clock_timestamp() END)
RETURNING id, version;

-- name: LockOwnPost :one
SELECT * FROM posts WHERE id = @id AND author_id = @author_id AND status <> 'ERASED' FOR NO KEY UPDATE;

-- name: LockOncePublished :one
SELECT * FROM posts WHERE id = @id AND published_at IS NOT NULL AND status <> 'ERASED' FOR NO KEY UPDATE;

-- name: PlaceInThread :one
SELECT root_id, community_id, ancestor_ids FROM posts WHERE id = @id;

-- name: EditPost :one
UPDATE posts
SET text = @text, media = @media, mentions = @mentions, hashtags = @hashtags, visibility = @visibility,
    edited_at = CASE WHEN status = 'PUBLISHED' AND (text, media) <> (@text, @media) THEN clock_timestamp() ELSE edited_at END,
    version = version + 1
WHERE id = @id
RETURNING version;

-- name: SetPostStatus :one
UPDATE posts
SET status = @status, taken_down_by = @taken_down_by,
    published_at = coalesce(published_at, CASE WHEN @status::post_status = 'PUBLISHED' THEN clock_timestamp() END),
    trashed_at = CASE WHEN @status::post_status = 'TRASHED' THEN coalesce(trashed_at, clock_timestamp()) END,
    version = version + 1
WHERE id = @id
RETURNING version;
