-- +goose Up

-- The gate: the one definition of who may see what. Every read, and every write
-- that needs sight of a post, asks these functions. Viewer 0 is anonymous.
--
-- Each takes a whole batch and scans each table once. Planning costs more than
-- running them, so their plans are generic and kept; sequential scans are
-- discouraged so that a plan made while the tables were small stays good.
--
-- A generic plan assumes an average person, and would gladly walk all of someone's
-- followers, likes or favorites. So the indexes that list those are partial, and
-- the queries here never state their conditions in a WHERE: only the keys can serve.

-- A person as the viewer sees them. An id without a row does not exist.
-- +goose StatementBegin
CREATE FUNCTION gate_users(viewer bigint, ids bigint[])
RETURNS TABLE (
    id bigint, hidden_by text, version bigint, follower_count integer, following_count integer,
    follow_state text, follows_viewer boolean, blocked boolean, muted boolean, status user_status, is_private boolean
)
LANGUAGE plpgsql STABLE SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET jit = off AS $$
#variable_conflict use_column
BEGIN RETURN QUERY
    SELECT u.id,
        CASE WHEN u.id = viewer THEN ''
             WHEN u.status <> 'ACTIVE' THEN 'AUTHOR_UNAVAILABLE'
             WHEN u.id = ANY (ARRAY(SELECT blocker_id FROM blocks WHERE blocked_id = viewer AND blocker_id = ANY (ids))) THEN 'BLOCKED'
             ELSE '' END,
        u.version, u.follower_count, u.following_count,
        CASE WHEN u.id = ANY (followed.accepted) THEN 'FOLLOWING' WHEN u.id = ANY (followed.asked) THEN 'REQUESTED' ELSE 'NONE' END,
        u.id = ANY (coalesce((SELECT array_agg(follower_id) FILTER (WHERE accepted_at IS NOT NULL)
            FROM follows WHERE followee_id = viewer AND follower_id = ANY (ids)), '{}')),
        u.id = ANY (ARRAY(SELECT blocked_id FROM blocks WHERE blocker_id = viewer AND blocked_id = ANY (ids))),
        u.id = ANY (ARRAY(SELECT muted_id FROM mutes WHERE muter_id = viewer AND muted_id = ANY (ids))),
        u.status, u.is_private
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
    id bigint, hidden_by text, in_open_thread boolean, version bigint, status post_status, visibility visibility,
    like_count integer, reply_count integer, repost_count integer, liked boolean, reposted boolean, favorited boolean, member boolean,
    author_id bigint, author_version bigint, author_follower_count integer, author_following_count integer,
    author_follow_state text, author_follows_viewer boolean, author_muted boolean
)
LANGUAGE plpgsql STABLE SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET jit = off AS $$
#variable_conflict use_column
BEGIN RETURN QUERY
    WITH post AS MATERIALIZED (
        SELECT p.id, p.author_id, p.version, p.status, p.community_id, p.root_id IS NOT NULL AS is_reply,
            coalesce(r.author_id, p.author_id) AS root_author_id, coalesce(r.status, p.status) AS root_status,
            coalesce(r.visibility, p.visibility) AS visibility
        FROM posts p LEFT JOIN LATERAL (SELECT * FROM posts WHERE id = p.root_id AND p.root_id IS NOT NULL OFFSET 0) r ON true
        WHERE p.id = ANY (ids)
    ), person AS MATERIALIZED (
        -- What hides all of a person's posts, and the threads that they began.
        SELECT *, CASE WHEN status = 'DELETED' THEN 'DELETED'
                       WHEN status = 'SUSPENDED' THEN 'AUTHOR_UNAVAILABLE'
                       WHEN hidden_by <> '' OR blocked THEN 'BLOCKED' END AS obstacle
        FROM gate_users(viewer, ARRAY(SELECT author_id FROM post UNION ALL SELECT root_author_id FROM post WHERE is_reply))
    ), community AS MATERIALIZED (
        SELECT c.id, c.is_private,
            (SELECT joined_at FROM community_members WHERE user_id = viewer AND community_id = c.id) IS NOT NULL AS member
        FROM communities c WHERE c.id = ANY (ARRAY(SELECT community_id FROM post WHERE community_id IS NOT NULL))
    )
    SELECT post.id,
        CASE WHEN post.author_id = viewer AND post.status <> 'ERASED' THEN ''
             WHEN post.status <> 'PUBLISHED' THEN 'DELETED'
             ELSE coalesce(author.obstacle, thread.obstacle, '') END,
        post.is_reply AND thread.obstacle IS NULL,
        post.version, post.status, post.visibility,
        coalesce(counts.likes, 0), coalesce(counts.replies, 0), coalesce(counts.reposts, 0),
        post.id = ANY (ARRAY(SELECT post_id FROM likes WHERE user_id = viewer AND post_id = ANY (ids))),
        post.id = ANY (ARRAY(SELECT post_id FROM reposts WHERE user_id = viewer AND post_id = ANY (ids) AND ended_at IS NULL)),
        post.id = ANY (coalesce((SELECT array_agg(post_id) FILTER (WHERE removed_at IS NULL)
            FROM favorites WHERE user_id = viewer AND post_id = ANY (ids)), '{}')),
        coalesce(community.member, false),
        author.id, author.version, author.follower_count, author.following_count,
        author.follow_state, author.follows_viewer, author.muted
    FROM post
    JOIN person author ON author.id = post.author_id
    JOIN person root_author ON root_author.id = post.root_author_id
    LEFT JOIN community ON community.id = post.community_id
    LEFT JOIN (
        SELECT post_id, sum(likes)::integer AS likes, sum(replies)::integer AS replies, sum(reposts)::integer AS reposts
        FROM post_counts WHERE post_id = ANY (ids) GROUP BY post_id
    ) counts ON counts.post_id = post.id
    CROSS JOIN LATERAL (
        -- What hides the whole thread. A post that is no reply is its own root.
        SELECT CASE WHEN post.root_status <> 'PUBLISHED' THEN 'DELETED'
                    WHEN root_author.obstacle IS NOT NULL THEN root_author.obstacle
                    WHEN root_author.id = viewer THEN NULL
                    WHEN post.visibility = 'PRIVATE' THEN 'AUDIENCE'
                    WHEN post.visibility = 'COMMUNITY' THEN CASE WHEN community.is_private AND NOT community.member THEN 'COMMUNITY' END
                    WHEN root_author.follow_state = 'FOLLOWING' THEN NULL
                    WHEN post.visibility = 'FOLLOWERS' OR root_author.is_private THEN 'AUDIENCE' END AS obstacle
    ) thread;
END $$;
-- +goose StatementEnd
