-- +goose Up

-- The gate: the one definition of who may see what. Every read, and every write that needs to see a post,
-- calls these functions. Viewer 0 is anonymous. A status or an audience that they do not name admits nobody.
--
-- Each takes a whole batch and scans each table once. Planning costs more than
-- running them, so their plans are generic and kept; sequential scans are
-- discouraged so that a plan made while the tables were small stays good.
--
-- A generic plan assumes an average person, and would scan all of someone's followers, likes or favorites.
-- So the indexes that list those are partial, and the queries here never state their conditions in a WHERE:
-- the planner must use the primary keys.

DROP FUNCTION gate_posts, gate_users;

-- A person as the viewer sees them: hidden_as is empty, or the rule that hides them. An id without a row does not exist.
-- +goose StatementBegin
CREATE FUNCTION gate_users(viewer bigint, ids bigint[])
RETURNS TABLE (
    id bigint, hidden_as text, version bigint, stamp bigint, follower_count integer, following_count integer,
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
        u.version, u.stamp, u.follower_count, u.following_count,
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

-- A post's private_at, unless its author has made its community public since they last wrote in it.
-- +goose StatementBegin
CREATE FUNCTION unless_opened(private_at timestamptz, community bigint, author bigint, written_at timestamptz) RETURNS timestamptz
LANGUAGE plpgsql STABLE STRICT AS $$
BEGIN
    RETURN CASE WHEN NOT EXISTS (SELECT FROM community_openings WHERE community_id = community AND user_id = author AND opened_at > written_at) THEN private_at END;
END $$;
-- +goose StatementEnd

-- When a follow began. An approved follow counts as older than every post.
-- +goose StatementBegin
CREATE FUNCTION follower_since(follower bigint, followee bigint) RETURNS timestamptz LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN (SELECT CASE WHEN accepted_at > created_at THEN '-infinity' ELSE accepted_at END FROM follows WHERE follower_id = follower AND followee_id = followee);
END $$;
-- +goose StatementEnd

-- The audience that a visibility means, given whether its community or account is private, or was when the post was written.
CREATE FUNCTION audience_now(chosen visibility, is_private boolean) RETURNS visibility LANGUAGE sql IMMUTABLE
RETURN CASE
    WHEN chosen IN ('PUBLIC', 'COMMUNITY') AND NOT is_private THEN 'PUBLIC'::visibility
    WHEN chosen IN ('PUBLIC', 'FOLLOWERS') THEN 'FOLLOWERS'
    WHEN chosen = 'COMMUNITY' THEN 'COMMUNITY'
    ELSE 'PRIVATE' END;

-- Why an audience excludes the viewer, or null if it does not. `since` is when the viewer joined, or began to follow the root's author.
CREATE FUNCTION audience_obstacle(audience visibility, private_at timestamptz, is_root_author boolean, since timestamptz) RETURNS text LANGUAGE sql IMMUTABLE
RETURN CASE
    WHEN audience = 'PUBLIC' OR audience <> 'COMMUNITY' AND is_root_author THEN NULL
    WHEN audience IN ('FOLLOWERS', 'COMMUNITY') AND since < coalesce(private_at, 'infinity') THEN NULL
    WHEN audience = 'COMMUNITY' THEN 'COMMUNITY'
    ELSE 'AUDIENCE' END;

-- A post as the viewer sees it. Counts and the viewer's own state come from here, so a like rebuilds no card.
-- +goose StatementBegin
CREATE FUNCTION gate_posts(viewer bigint, ids bigint[])
RETURNS TABLE (
    id bigint,
    -- Empty, or the first rule that hides the post.
    hidden_as text,
    in_open_thread boolean,
    -- Whether the viewer may reply to it, react to it and be notified of it, if it is published. Being its author or a moderator is not enough.
    may_take_part boolean,
    -- Whether an admin may open it by id although it is hidden, and whether the viewer may do so as a moderator.
    may_be_judged boolean, moderates boolean,
    -- Its audience, whoever the viewer is. COMMUNITY means members. FOLLOWERS and PRIVATE refer to the root's author.
    audience visibility, root_author_id bigint, private_at timestamptz, is_private_now boolean,
    version bigint, stamp bigint, status post_status, visibility visibility,
    like_count integer, reply_count integer, repost_count integer, liked boolean, reposted boolean, favorited boolean, member boolean,
    author_id bigint, author_hidden_as text, author_status user_status, author_version bigint, author_stamp bigint,
    author_follower_count integer, author_following_count integer,
    author_follow_state text, author_follows_viewer boolean, author_blocked boolean, author_muted boolean
)
LANGUAGE plpgsql STABLE SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET jit = off AS $$
#variable_conflict use_column
BEGIN RETURN QUERY
    WITH post AS MATERIALIZED (
        -- A post that is not a reply is its own root.
        SELECT p.id, p.author_id, p.version, p.stamp, p.status, p.community_id, p.root_id IS NOT NULL AS is_reply,
            coalesce(r.author_id, p.author_id) AS root_author_id, coalesce(r.status, p.status) AS root_status,
            coalesce(r.visibility, p.visibility) AS root_visibility,
            shown_visibility(coalesce(r.visibility, p.visibility), p.written_for) AS visibility,
            CASE WHEN p.community_id IS NULL THEN p.private_at
                 ELSE unless_opened(p.private_at, p.community_id, p.author_id, coalesce(p.edited_at, p.published_at)) END AS private_at,
            CASE WHEN p.root_id IS NULL THEN unless_opened(p.private_at, p.community_id, p.author_id, coalesce(p.edited_at, p.published_at))
                 ELSE unless_opened(r.private_at, r.community_id, r.author_id, coalesce(r.edited_at, r.published_at)) END AS root_private_at
        FROM posts p LEFT JOIN LATERAL (SELECT * FROM posts WHERE id = p.root_id AND p.root_id IS NOT NULL OFFSET 0) r ON true
        WHERE p.id = ANY (ids)
    ), person AS MATERIALIZED (
        SELECT *, CASE status WHEN 'ACTIVE' THEN NULL WHEN 'DELETED' THEN 'DELETED' ELSE 'AUTHOR_UNAVAILABLE' END AS absence,
            hidden_as = 'BLOCKED' OR blocked AS has_block
        FROM gate_users(viewer, ARRAY(SELECT author_id FROM post UNION ALL SELECT root_author_id FROM post WHERE is_reply))
    ), community AS MATERIALIZED (
        SELECT c.id, c.is_private, m.joined_at, m.approved, m.moderates
        FROM communities c LEFT JOIN LATERAL (
            SELECT joined_at, admitted_by <> viewer AS approved,
                role IN ('OWNER', 'MODERATOR') AND (SELECT status FROM users WHERE id = viewer) = 'ACTIVE' AS moderates
            FROM community_members WHERE user_id = viewer AND community_id = c.id OFFSET 0
        ) m ON true
        WHERE c.id = ANY (ARRAY(SELECT community_id FROM post WHERE community_id IS NOT NULL))
    )
    SELECT post.id,
        CASE WHEN post.author_id = viewer AND post.status <> 'ERASED' THEN ''
             WHEN post.status <> 'PUBLISHED' THEN 'DELETED'
             ELSE coalesce(author.absence, CASE WHEN author.has_block AND NOT reader.moderates THEN 'BLOCKED' END, obstacle.of_thread, obstacle.of_words, '') END,
        post.is_reply AND obstacle.of_thread IS NULL,
        coalesce(author.absence, obstacle.of_thread, obstacle.of_words) IS NULL AND NOT author.has_block AND NOT root_author.has_block,
        post.status IN ('PUBLISHED', 'TAKEN_DOWN') AND author.status IN ('ACTIVE', 'SUSPENDED') AND audience.of_words <> 'PRIVATE',
        reader.moderates,
        audience.of_words, post.root_author_id, audience.private_at, coalesce(community.is_private, root_author.is_private),
        post.version, post.stamp, post.status, post.visibility,
        coalesce(counts.likes, 0), coalesce(counts.replies, 0), coalesce(counts.reposts, 0),
        post.id = ANY (ARRAY(SELECT post_id FROM likes WHERE user_id = viewer AND post_id = ANY (ids))),
        post.id = ANY (ARRAY(SELECT post_id FROM reposts WHERE user_id = viewer AND post_id = ANY (ids) AND ended_at IS NULL)),
        post.id = ANY (coalesce((SELECT array_agg(post_id) FILTER (WHERE removed_at IS NULL)
            FROM favorites WHERE user_id = viewer AND post_id = ANY (ids)), '{}')),
        community.joined_at IS NOT NULL,
        author.id, author.hidden_as, author.status, author.version, author.stamp, author.follower_count, author.following_count,
        author.follow_state, author.follows_viewer, author.blocked, author.muted
    FROM post
    JOIN person author ON author.id = post.author_id
    JOIN person root_author ON root_author.id = post.root_author_id
    LEFT JOIN community ON community.id = post.community_id
    LEFT JOIN (
        SELECT post_id, sum(likes)::integer AS likes, sum(replies)::integer AS replies, sum(reposts)::integer AS reposts
        FROM post_counts WHERE post_id = ANY (ids) GROUP BY post_id
    ) counts ON counts.post_id = post.id
    -- OFFSET 0 makes the planner compute each of these once, and not at each use.
    CROSS JOIN LATERAL (
        SELECT coalesce(community.moderates, false) AS moderates,
            CASE WHEN community.approved OR community.moderates THEN '-infinity'
                 WHEN post.community_id IS NOT NULL THEN community.joined_at
                 WHEN root_author.follow_state <> 'FOLLOWING' THEN NULL
                 WHEN post.private_at IS NULL THEN '-infinity'
                 ELSE follower_since(viewer, post.root_author_id) END AS since
        OFFSET 0
    ) reader
    CROSS JOIN LATERAL (
        SELECT least(post.private_at, post.root_private_at) AS private_at,
            audience_now(post.root_visibility, coalesce(community.is_private, root_author.is_private) OR post.root_private_at IS NOT NULL) AS of_thread,
            audience_now(post.visibility, coalesce(community.is_private, root_author.is_private) OR coalesce(post.private_at, post.root_private_at) IS NOT NULL) AS of_words
        OFFSET 0
    ) audience
    CROSS JOIN LATERAL (
        SELECT coalesce(
                CASE WHEN post.is_reply AND post.root_status <> 'PUBLISHED' THEN 'DELETED' END,
                root_author.absence,
                CASE WHEN root_author.has_block AND NOT reader.moderates THEN 'BLOCKED' END,
                audience_obstacle(audience.of_thread, post.root_private_at, root_author.id = viewer, reader.since)) AS of_thread,
            audience_obstacle(audience.of_words, audience.private_at, root_author.id = viewer, reader.since) AS of_words
        OFFSET 0
    ) obstacle;
END $$;
-- +goose StatementEnd
