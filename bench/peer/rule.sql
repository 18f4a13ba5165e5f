-- The visibility rule in SQL, for the peer. A test holds it to the verdicts of internal/social/rule. Viewer 0 is anonymous.
--
-- Each function takes a whole batch and scans each table once. Planning costs more than running them, so their plans are generic and kept.
-- A generic plan would scan all of someone's followers or favorites, so the conditions of those partial indexes are never in a WHERE.
DROP SCHEMA IF EXISTS peer, peer_plans CASCADE;
CREATE SCHEMA peer_plans;

-- A person as the viewer sees them: hidden_as is empty, or the rule that hides them. An id without a row does not exist.
CREATE FUNCTION peer_plans.gate_users(viewer bigint, ids bigint[])
RETURNS TABLE (
    id bigint, hidden_as text, follows boolean, blocked boolean, muted boolean, status user_status, is_private boolean
)
LANGUAGE plpgsql STABLE SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET jit = off AS $$
#variable_conflict use_column
BEGIN RETURN QUERY
    SELECT u.id,
        CASE WHEN u.id = viewer THEN ''
             WHEN u.status <> 'ACTIVE' THEN 'AUTHOR_UNAVAILABLE'
             WHEN u.id = ANY (ARRAY(SELECT blocker_id FROM blocks WHERE blocked_id = viewer AND blocker_id = ANY (ids))) THEN 'BLOCKED'
             ELSE '' END,
        u.id = ANY (coalesce(followed.accepted, '{}')),
        u.id = ANY (ARRAY(SELECT blocked_id FROM blocks WHERE blocker_id = viewer AND blocked_id = ANY (ids))),
        u.id = ANY (ARRAY(SELECT muted_id FROM mutes WHERE muter_id = viewer AND muted_id = ANY (ids))),
        u.status, u.is_private
    FROM users u, (
        SELECT array_agg(followee_id) FILTER (WHERE accepted_at IS NOT NULL) AS accepted
        FROM follows WHERE follower_id = viewer AND followee_id = ANY (ids)
    ) followed
    WHERE u.id = ANY (ids);
END $$;

-- A post's private_at, unless its author has made its community public since they last wrote in it.
CREATE FUNCTION peer_plans.unless_opened(private_at timestamptz, community bigint, author bigint, written_at timestamptz) RETURNS timestamptz
LANGUAGE plpgsql STABLE STRICT AS $$
BEGIN
    RETURN CASE WHEN NOT EXISTS (SELECT FROM community_openings WHERE community_id = community AND user_id = author AND opened_at > written_at) THEN private_at END;
END $$;

-- When a follow began. An approved follow counts as older than every post.
CREATE FUNCTION peer_plans.follower_since(follower bigint, followee bigint) RETURNS timestamptz LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN (SELECT CASE WHEN accepted_at > created_at THEN '-infinity' ELSE accepted_at END FROM follows WHERE follower_id = follower AND followee_id = followee);
END $$;

-- The audience that a visibility means, given whether its community or account is private, or was when the post was written.
CREATE FUNCTION peer_plans.audience_now(chosen visibility, is_private boolean) RETURNS visibility LANGUAGE sql IMMUTABLE
RETURN CASE
    WHEN chosen IN ('PUBLIC', 'COMMUNITY') AND NOT is_private THEN 'PUBLIC'::visibility
    WHEN chosen IN ('PUBLIC', 'FOLLOWERS') THEN 'FOLLOWERS'
    WHEN chosen = 'COMMUNITY' THEN 'COMMUNITY'
    ELSE 'PRIVATE' END;

-- Why an audience excludes the viewer, or null if it does not. `since` is when the viewer joined, or began to follow the root's author.
CREATE FUNCTION peer_plans.audience_obstacle(audience visibility, private_at timestamptz, is_root_author boolean, since timestamptz) RETURNS text LANGUAGE sql IMMUTABLE
RETURN CASE
    WHEN audience = 'PUBLIC' OR audience <> 'COMMUNITY' AND is_root_author THEN NULL
    WHEN audience IN ('FOLLOWERS', 'COMMUNITY') AND since < coalesce(private_at, 'infinity') THEN NULL
    WHEN audience = 'COMMUNITY' THEN 'COMMUNITY'
    ELSE 'AUDIENCE' END;

-- A post as the viewer sees it, with its counts and the viewer's own marks.
CREATE FUNCTION peer_plans.gate_posts(viewer bigint, ids bigint[])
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
    audience visibility, private_at timestamptz, visibility visibility,
    like_count integer, reply_count integer, liked boolean, favorited boolean, member boolean,
    author_id bigint, author_hidden_as text, author_followed boolean, author_muted boolean
)
LANGUAGE plpgsql STABLE SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET jit = off AS $$
#variable_conflict use_column
BEGIN RETURN QUERY
    WITH post AS MATERIALIZED (
        -- A post that is not a reply is its own root.
        SELECT p.id, p.author_id, p.status, p.community_id, p.root_id IS NOT NULL AS is_reply,
            coalesce(r.author_id, p.author_id) AS root_author_id, coalesce(r.status, p.status) AS root_status,
            coalesce(r.visibility, p.visibility) AS root_visibility,
            shown_visibility(coalesce(r.visibility, p.visibility), p.written_for) AS visibility,
            CASE WHEN p.community_id IS NULL THEN p.private_at
                 ELSE peer_plans.unless_opened(p.private_at, p.community_id, p.author_id, coalesce(p.edited_at, p.published_at)) END AS private_at,
            CASE WHEN p.root_id IS NULL THEN peer_plans.unless_opened(p.private_at, p.community_id, p.author_id, coalesce(p.edited_at, p.published_at))
                 ELSE peer_plans.unless_opened(r.private_at, r.community_id, r.author_id, coalesce(r.edited_at, r.published_at)) END AS root_private_at
        FROM posts p LEFT JOIN LATERAL (SELECT * FROM posts WHERE id = p.root_id AND p.root_id IS NOT NULL OFFSET 0) r ON true
        WHERE p.id = ANY (ids)
    ), person AS MATERIALIZED (
        SELECT *, CASE status WHEN 'ACTIVE' THEN NULL WHEN 'DELETED' THEN 'DELETED' ELSE 'AUTHOR_UNAVAILABLE' END AS absence,
            hidden_as = 'BLOCKED' OR blocked AS has_block
        FROM peer_plans.gate_users(viewer, ARRAY(SELECT author_id FROM post UNION ALL SELECT root_author_id FROM post WHERE is_reply))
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
        audience.of_words, audience.private_at, post.visibility,
        coalesce(counts.likes, 0), coalesce(counts.replies, 0),
        post.id = ANY (ARRAY(SELECT post_id FROM likes WHERE user_id = viewer AND post_id = ANY (ids))),
        post.id = ANY (coalesce((SELECT array_agg(post_id) FILTER (WHERE removed_at IS NULL)
            FROM favorites WHERE user_id = viewer AND post_id = ANY (ids)), '{}')),
        community.joined_at IS NOT NULL,
        author.id, author.hidden_as, author.follows, author.muted
    FROM post
    JOIN person author ON author.id = post.author_id
    JOIN person root_author ON root_author.id = post.root_author_id
    LEFT JOIN community ON community.id = post.community_id
    LEFT JOIN (
        SELECT post_id, sum(likes)::integer AS likes, sum(replies)::integer AS replies
        FROM post_counts WHERE post_id = ANY (ids) GROUP BY post_id
    ) counts ON counts.post_id = post.id
    -- OFFSET 0 makes the planner compute each of these once, and not at each use.
    CROSS JOIN LATERAL (
        SELECT coalesce(community.moderates, false) AS moderates,
            CASE WHEN community.approved OR community.moderates THEN '-infinity'
                 WHEN post.community_id IS NOT NULL THEN community.joined_at
                 WHEN NOT root_author.follows THEN NULL
                 WHEN post.private_at IS NULL THEN '-infinity'
                 ELSE peer_plans.follower_since(viewer, post.root_author_id) END AS since
        OFFSET 0
    ) reader
    CROSS JOIN LATERAL (
        SELECT least(post.private_at, post.root_private_at) AS private_at,
            peer_plans.audience_now(post.root_visibility, coalesce(community.is_private, root_author.is_private) OR post.root_private_at IS NOT NULL) AS of_thread,
            peer_plans.audience_now(post.visibility, coalesce(community.is_private, root_author.is_private) OR coalesce(post.private_at, post.root_private_at) IS NOT NULL) AS of_words
        OFFSET 0
    ) audience
    CROSS JOIN LATERAL (
        SELECT coalesce(
                CASE WHEN post.is_reply AND post.root_status <> 'PUBLISHED' THEN 'DELETED' END,
                root_author.absence,
                CASE WHEN root_author.has_block AND NOT reader.moderates THEN 'BLOCKED' END,
                peer_plans.audience_obstacle(audience.of_thread, post.root_private_at, root_author.id = viewer, reader.since)) AS of_thread,
            peer_plans.audience_obstacle(audience.of_words, audience.private_at, root_author.id = viewer, reader.since) AS of_words
        OFFSET 0
    ) obstacle;
END $$;
