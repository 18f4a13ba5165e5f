-- name: Recall :many
-- Candidates, each with the way that it was found. ENGAGED rows are not candidates: the viewer's taste is learnt from them.
SELECT 'ENGAGED'::text AS way, e.post_id::bigint AS post_id, 0::integer AS weight FROM (
    (SELECT l.post_id FROM likes l WHERE l.user_id = @viewer::bigint AND l.created_at > now() - interval '1 year'
        ORDER BY l.created_at DESC LIMIT 60)
    UNION (SELECT f.post_id FROM favorites f WHERE f.user_id = @viewer::bigint AND f.removed_at IS NULL ORDER BY f.saved_at DESC LIMIT 20)
    UNION (SELECT r.post_id FROM reposts r WHERE r.user_id = @viewer::bigint AND r.ended_at IS NULL AND r.created_at > now() - interval '1 year'
        ORDER BY r.created_at DESC LIMIT 20)
    UNION (SELECT p.id FROM posts p WHERE p.author_id = @viewer::bigint AND p.status = 'PUBLISHED' AND p.root_id IS NULL
        ORDER BY p.published_at DESC LIMIT 20)
) e
UNION ALL
(SELECT 'LIKED_BY_FOLLOWED', liked.post_id, count(*)::integer
FROM (SELECT unnest(@followed::bigint[]) AS id) followed, LATERAL (
    SELECT l.post_id FROM likes l WHERE l.user_id = followed.id AND l.created_at > now() - interval '7 days'
    ORDER BY l.created_at DESC LIMIT 5
) liked
GROUP BY liked.post_id ORDER BY 3 DESC, 2 DESC LIMIT 40);

-- name: Trending :many
-- The posts with the most of the latest likes.
SELECT latest.post_id FROM (
    SELECT l.post_id FROM likes l WHERE l.created_at > now() - interval '2 days' ORDER BY l.created_at DESC LIMIT 5000
) latest
GROUP BY latest.post_id ORDER BY count(*) DESC, latest.post_id DESC LIMIT 40;

-- name: TasteVersion :one
-- Changes with the viewer's relations, favorites and latest like.
SELECT concat_ws('.', u.feed_revision, f.revision, (
    SELECT l.post_id FROM likes l WHERE l.user_id = u.id AND l.created_at > now() - interval '1 year' ORDER BY l.created_at DESC LIMIT 1
))::text
FROM users u JOIN favorite_lists f ON f.user_id = u.id WHERE u.id = @viewer;
