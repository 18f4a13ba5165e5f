-- What the FOLLOWING feed takes in, in SQL, for the peer. Only the peer walks all posts by time, so it adds these two indexes.
CREATE INDEX IF NOT EXISTS roots_by_time ON posts (published_at DESC, id DESC) INCLUDE (author_id, community_id, visibility)
    WHERE status = 'PUBLISHED' AND root_id IS NULL;
CREATE INDEX IF NOT EXISTS reposts_by_time ON reposts (created_at DESC, post_id DESC);

-- The next four functions say what a feed takes in. They are plain SQL, so that they are inlined.

CREATE FUNCTION peer_plans.feed_authors(viewer bigint) RETURNS TABLE (id bigint)
LANGUAGE sql STABLE AS $$
    SELECT followee_id FROM follows
    WHERE follower_id = viewer AND coalesce(isfinite(accepted_at), false) -- which keeps to the primary key
        AND NOT EXISTS (SELECT FROM mutes WHERE muter_id = viewer AND muted_id = followee_id)
$$;

CREATE FUNCTION peer_plans.feed_communities(viewer bigint) RETURNS TABLE (id bigint)
LANGUAGE sql STABLE AS $$
    SELECT community_id FROM community_members WHERE user_id = viewer AND joined_at IS NOT NULL
$$;

-- The reposts of a post by the people whom the viewer follows. The cost is bounded both by the post's fame and by the viewer's follows.
CREATE FUNCTION peer_plans.followed_reposts(viewer bigint, post bigint) RETURNS SETOF reposts
LANGUAGE sql STABLE AS $$
    SELECT * FROM reposts WHERE post_id = post AND user_id = ANY (CASE
        WHEN EXISTS (SELECT FROM reposts WHERE post_id = post OFFSET 100) THEN ARRAY(SELECT id FROM peer_plans.feed_authors(viewer))
        ELSE ARRAY(SELECT id FROM peer_plans.feed_authors(viewer) WHERE id = ANY (ARRAY(SELECT user_id FROM reposts WHERE post_id = post))) END)
$$;

-- A post stands once, at its earliest activity, so these are the reposts with no
-- earlier reason beside them.
CREATE FUNCTION peer_plans.feed_reposts(viewer bigint)
RETURNS TABLE (user_id bigint, at timestamptz, post_id bigint)
LANGUAGE sql STABLE AS $$
    SELECT r.user_id, r.created_at, r.post_id FROM reposts r
    WHERE r.ended_at IS NULL
        AND EXISTS (
            SELECT FROM posts p
            WHERE p.id = r.post_id AND p.status = 'PUBLISHED' AND p.root_id IS NULL AND p.author_id <> viewer
                AND NOT EXISTS (SELECT FROM peer_plans.feed_authors(viewer) a WHERE a.id = p.author_id)
                AND NOT EXISTS (SELECT FROM peer_plans.feed_communities(viewer) c WHERE c.id = p.community_id)
                AND NOT EXISTS (
                    SELECT FROM peer_plans.followed_reposts(viewer, r.post_id) earlier
                    WHERE (earlier.created_at, earlier.id) < (r.created_at, r.id) AND earlier.ended_at IS NULL
                    OFFSET 0)
            OFFSET 0)
$$;

-- The dearer way to find feed_candidates, which visits each followed author.
CREATE FUNCTION peer_plans.feed_by_author(viewer bigint, before_at timestamptz, before_id bigint, most integer)
RETURNS TABLE (at timestamptz, post_id bigint)
LANGUAGE plpgsql STABLE SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET jit = off AS $$
#variable_conflict use_column
BEGIN RETURN QUERY
    WITH followed AS MATERIALIZED (
        SELECT id FROM peer_plans.feed_authors(viewer)
    ), posted AS MATERIALIZED (
        (SELECT p.* FROM (SELECT id FROM followed UNION ALL SELECT viewer) author, LATERAL (
            SELECT published_at, id FROM posts
            WHERE author_id = author.id AND status = 'PUBLISHED' AND root_id IS NULL AND (author_id = viewer OR visibility <> 'PRIVATE')
                AND (published_at, id) < (before_at, before_id)
            ORDER BY 1 DESC, 2 DESC LIMIT most
        ) p ORDER BY 1 DESC, 2 DESC LIMIT most)
        UNION
        (SELECT p.* FROM peer_plans.feed_communities(viewer) community, LATERAL (
            SELECT published_at, id FROM posts
            WHERE community_id = community.id AND status = 'PUBLISHED' AND root_id IS NULL
                AND (published_at, id) < (before_at, before_id)
            ORDER BY 1 DESC, 2 DESC LIMIT most
        ) p ORDER BY 1 DESC, 2 DESC LIMIT most)
        ORDER BY 1 DESC, 2 DESC LIMIT most
    )
    SELECT * FROM posted
    UNION ALL
    (SELECT r.* FROM followed, LATERAL (
        SELECT at, post_id FROM peer_plans.feed_reposts(viewer)
        WHERE user_id = followed.id AND (at, post_id) < (before_at, before_id)
            -- Nothing older than a full batch of posts can get in.
            AND at > (SELECT CASE WHEN count(*) = most THEN min(published_at) - interval '1 microsecond' ELSE '-infinity' END FROM posted)
        ORDER BY 1 DESC, 2 DESC LIMIT most
    ) r ORDER BY 1 DESC, 2 DESC LIMIT most)
    ORDER BY 1 DESC, 2 DESC LIMIT most;
END $$;

-- The FOLLOWING feed before the gate, newest first: up to `most` candidates that lie before a position.
-- It skims everyone's activity in growing stretches, for as long as that promises to be cheaper than feed_by_author.
CREATE FUNCTION peer_plans.feed_candidates(viewer bigint, before_at timestamptz, before_id bigint, most integer)
RETURNS TABLE (at timestamptz, post_id bigint)
LANGUAGE plpgsql STABLE SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET jit = off AS $$
#variable_conflict use_column
DECLARE
    stretch integer := 100;
    skimmed integer := 0;
    wanted integer := most;
    expected bigint;
    more boolean;
    act record;
BEGIN
    LOOP
        more := false;
        FOR act IN
            WITH recent AS MATERIALIZED (
                (SELECT published_at AS at, id AS post_id, author_id AS actor, community_id, visibility FROM posts
                    WHERE status = 'PUBLISHED' AND root_id IS NULL AND (published_at, id) < (before_at, before_id)
                    ORDER BY 1 DESC, 2 DESC)
                UNION ALL
                (SELECT created_at, post_id, user_id, NULL, NULL FROM reposts
                    WHERE (created_at, post_id) < (before_at, before_id)
                    ORDER BY 1 DESC, 2 DESC)
                ORDER BY 1 DESC, 2 DESC FETCH FIRST stretch ROWS WITH TIES
            )
            SELECT at, post_id, actor, visibility IS NULL AS is_repost, false AS is_end FROM recent
            WHERE actor = viewer AND visibility IS NOT NULL
                OR visibility IS DISTINCT FROM 'PRIVATE' AND actor IN (SELECT id FROM peer_plans.feed_authors(viewer) WHERE id = ANY (ARRAY(SELECT actor FROM recent)))
                OR visibility = 'COMMUNITY' AND community_id IN (SELECT id FROM peer_plans.feed_communities(viewer))
            UNION ALL
            (SELECT at, post_id, NULL, NULL, true FROM recent OFFSET stretch - 1 LIMIT 1)
            ORDER BY 1 DESC, 2 DESC, 5
        LOOP
            at := act.at;
            post_id := act.post_id;
            more := act.is_end;
            CONTINUE WHEN more;
            IF act.is_repost THEN
                CONTINUE WHEN NOT EXISTS (
                    SELECT FROM peer_plans.feed_reposts(viewer) r WHERE (r.user_id, r.at, r.post_id) = (act.actor, act.at, act.post_id));
            END IF;
            RETURN NEXT;
            wanted := wanted - 1;
            IF wanted = 0 THEN RETURN; END IF;
        END LOOP;
        IF NOT more THEN RETURN; END IF;
        before_at := at;
        before_id := post_id;
        skimmed := skimmed + stretch;
        -- How many more it would take at the rate so far.
        expected := wanted::bigint * skimmed / (most - wanted + 1);
        stretch := least(2 * expected + 1, 4 * skimmed);
        -- A visit to an author costs about as much as skimming five posts.
        EXIT WHEN skimmed + expected > 600 + 5::bigint * (SELECT following_count FROM users WHERE id = viewer);
    END LOOP;
    RETURN QUERY SELECT * FROM peer_plans.feed_by_author(viewer, before_at, before_id, wanted);
END $$;

-- Whose repost keeps a post in the feed now, of the people whom the viewer follows.
CREATE FUNCTION peer_plans.feed_reposter(viewer bigint, post bigint) RETURNS bigint
LANGUAGE plpgsql STABLE SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET jit = off AS $$
BEGIN RETURN (
    SELECT r.user_id FROM peer_plans.followed_reposts(viewer, post) r
    WHERE r.ended_at IS NULL AND (SELECT status FROM users WHERE id = r.user_id) = 'ACTIVE'
    ORDER BY r.created_at, r.id LIMIT 1
);
END $$;
