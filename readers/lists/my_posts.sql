-- name: PostCreatedAt :one
SELECT created_at FROM posts WHERE id = @id;

-- name: OwnPostsNewest :many
SELECT own.id::bigint
FROM own_posts(@author::bigint, @statuses::text[], sqlc.narg(audience)::text, sqlc.narg(with_media)::boolean, sqlc.narg(replying)::boolean) own
WHERE (own.created_at, own.id) < (@created_at::timestamptz, @after::bigint) ORDER BY own.created_at::timestamptz DESC, 1 DESC LIMIT @most;

-- name: OwnPostsOldest :many
SELECT own.id::bigint
FROM own_posts(@author::bigint, @statuses::text[], sqlc.narg(audience)::text, sqlc.narg(with_media)::boolean, sqlc.narg(replying)::boolean) own
WHERE (own.created_at, own.id) > (@created_at::timestamptz, @after::bigint) ORDER BY own.created_at::timestamptz, 1 LIMIT @most;

-- name: OwnPostsMostLiked :many
SELECT liked.key::bigint AS key, liked.id::bigint AS id FROM (
    SELECT (SELECT coalesce(sum(c.likes), 0) FROM post_counts c WHERE c.post_id = own.id)::bigint AS key, own.created_at::timestamptz AS created_at, own.id::bigint AS id
    FROM own_posts(@author::bigint, @statuses::text[], sqlc.narg(audience)::text, sqlc.narg(with_media)::boolean, sqlc.narg(replying)::boolean) own
    OFFSET 0
) liked
WHERE (liked.key, liked.created_at, liked.id) < (@likes::bigint, @created_at::timestamptz, @after::bigint)
ORDER BY 1 DESC, liked.created_at DESC, 2 DESC LIMIT @most;
