-- +goose Up

-- The gate: the one definition of who may see what. Every read, and every write
-- that names a post, asks these functions. Viewer 0 is anonymous.
--
-- Each takes a whole batch and scans each table once. Planning costs more than
-- running them, so their plans are generic and kept; sequential scans are
-- discouraged so that a plan made while the tables were small stays good.

-- A person as the viewer sees them. An id without a row does not exist.
-- +goose StatementBegin
CREATE FUNCTION gate_users(viewer bigint, ids bigint[])
RETURNS TABLE (
    id bigint, hidden_by text, version bigint, follower_count integer, following_count integer,
    follow_state text, follows_viewer boolean, blocked boolean, muted boolean
)
LANGUAGE plpgsql STABLE SET plan_cache_mode = force_generic_plan SET enable_seqscan = off AS $$
#variable_conflict use_column
BEGIN RETURN QUERY
    SELECT u.id,
        CASE WHEN u.id = viewer THEN ''
             WHEN u.status <> 'ACTIVE' THEN 'AUTHOR_UNAVAILABLE'
             WHEN u.id = ANY (ARRAY(SELECT blocker_id FROM blocks WHERE blocked_id = viewer AND blocker_id = ANY (ids))) THEN 'BLOCKED'
             ELSE '' END,
        u.version, u.follower_count, u.following_count,
        CASE WHEN u.id = ANY (followed.accepted) THEN 'FOLLOWING' WHEN u.id = ANY (followed.asked) THEN 'REQUESTED' ELSE 'NONE' END,
        u.id = ANY (ARRAY(SELECT follower_id FROM follows WHERE followee_id = viewer AND follower_id = ANY (ids) AND accepted_at IS NOT NULL)),
        u.id = ANY (ARRAY(SELECT blocked_id FROM blocks WHERE blocker_id = viewer AND blocked_id = ANY (ids))),
        u.id = ANY (ARRAY(SELECT muted_id FROM mutes WHERE muter_id = viewer AND muted_id = ANY (ids)))
    FROM users u, (
        SELECT array_agg(followee_id) FILTER (WHERE accepted_at IS NOT NULL) AS accepted, array_agg(followee_id) AS asked
        FROM follows WHERE follower_id = viewer AND followee_id = ANY (ids)
    ) followed
    WHERE u.id = ANY (ids);
END $$;
-- +goose StatementEnd

-- A post as the viewer sees it: hidden_by is empty, or the first rule that hides it.
-- Counts and the viewer's own state come from here, so a like rebuilds no card.
-- +goose StatementBegin
CREATE FUNCTION gate_posts(viewer bigint, ids bigint[])
RETURNS TABLE (
    id bigint, hidden_by text, version bigint, status post_status, visibility visibility, has_media boolean,
    like_count integer, liked boolean, favorited boolean,
    author_id bigint, author_version bigint, author_follower_count integer, author_following_count integer,
    author_follow_state text, author_follows_viewer boolean, author_muted boolean
)
LANGUAGE plpgsql STABLE SET plan_cache_mode = force_generic_plan SET enable_seqscan = off AS $$
#variable_conflict use_column
BEGIN RETURN QUERY
    WITH post AS MATERIALIZED (
        SELECT p.id, p.author_id, p.version, p.status, p.visibility, p.has_media, u.is_private
        FROM posts p JOIN users u ON u.id = p.author_id WHERE p.id = ANY (ids)
    )
    SELECT post.id,
        CASE WHEN post.author_id = viewer THEN ''
             WHEN post.status <> 'PUBLISHED' THEN 'DELETED'
             WHEN author.hidden_by <> '' THEN author.hidden_by
             WHEN author.blocked THEN 'BLOCKED'
             WHEN post.visibility = 'PRIVATE' THEN 'AUDIENCE'
             WHEN (post.visibility = 'FOLLOWERS' OR post.is_private) AND author.follow_state <> 'FOLLOWING' THEN 'AUDIENCE'
             ELSE '' END,
        post.version, post.status, post.visibility, post.has_media,
        coalesce(counts.likes, 0),
        post.id = ANY (ARRAY(SELECT post_id FROM likes WHERE user_id = viewer AND post_id = ANY (ids))),
        post.id = ANY (ARRAY(SELECT post_id FROM favorites WHERE user_id = viewer AND post_id = ANY (ids) AND removed_at IS NULL)),
        author.id, author.version, author.follower_count, author.following_count,
        author.follow_state, author.follows_viewer, author.muted
    FROM post
    JOIN gate_users(viewer, ARRAY(SELECT author_id FROM post)) author ON author.id = post.author_id
    LEFT JOIN (
        SELECT post_id, sum(likes)::integer AS likes FROM post_counts WHERE post_id = ANY (ids) GROUP BY post_id
    ) counts ON counts.post_id = post.id;
END $$;
-- +goose StatementEnd
