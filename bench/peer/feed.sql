-- A page of the FOLLOWING feed by live joins: Refract's tables, its visibility rule, and no projection.
-- There are four ways to find the candidates, and the benchmark takes the cheapest for each kind of viewer.
CREATE SCHEMA peer;

CREATE TYPE peer_plans.candidate AS (at timestamptz, post_id bigint);

-- Scans all posts by time, and filters them by a hash of the viewer's follows.
CREATE FUNCTION peer_plans.hashed(viewer bigint, before peer_plans.candidate, most int) RETURNS SETOF peer_plans.candidate LANGUAGE plpgsql STABLE AS $$
BEGIN RETURN QUERY
    WITH followed AS MATERIALIZED (SELECT id FROM peer_plans.feed_authors(viewer)), posted AS MATERIALIZED (
        SELECT p.published_at, p.id FROM posts p
        WHERE p.status = 'PUBLISHED' AND p.root_id IS NULL AND (p.published_at, p.id) < (before.at, before.post_id) AND (p.author_id = viewer
            OR p.visibility <> 'PRIVATE' AND p.author_id IN (SELECT id FROM followed) OR p.community_id IN (SELECT id FROM peer_plans.feed_communities(viewer)))
        ORDER BY 1 DESC, 2 DESC LIMIT most
    )
    SELECT * FROM posted
    UNION ALL
    SELECT r.at, r.post_id FROM peer_plans.feed_reposts(viewer) r
    WHERE (r.at, r.post_id) < (before.at, before.post_id) AND r.at >= (SELECT CASE WHEN count(*) = most THEN min(published_at) ELSE '-infinity' END FROM posted)
        AND r.user_id = ANY (ARRAY(SELECT id FROM followed))
    ORDER BY 1 DESC, 2 DESC LIMIT most;
END $$;

-- Walks all posts by time, and looks each author up among the follows.
CREATE FUNCTION peer_plans.probed(viewer bigint, before peer_plans.candidate, most int) RETURNS SETOF peer_plans.candidate LANGUAGE plpgsql STABLE AS $$
BEGIN RETURN QUERY
    WITH posted AS MATERIALIZED (
        SELECT p.published_at, p.id FROM posts p
        WHERE p.status = 'PUBLISHED' AND p.root_id IS NULL AND (p.published_at, p.id) < (before.at, before.post_id) AND (p.author_id = viewer
            OR p.visibility <> 'PRIVATE' AND EXISTS (SELECT FROM peer_plans.feed_authors(viewer) a WHERE a.id = p.author_id OFFSET 0)
            OR p.visibility = 'COMMUNITY' AND EXISTS (SELECT FROM peer_plans.feed_communities(viewer) c WHERE c.id = p.community_id OFFSET 0))
        ORDER BY 1 DESC, 2 DESC LIMIT most
    )
    SELECT * FROM posted
    UNION ALL
    SELECT r.at, r.post_id FROM peer_plans.feed_reposts(viewer) r
    WHERE (r.at, r.post_id) < (before.at, before.post_id) AND r.at >= (SELECT CASE WHEN count(*) = most THEN min(published_at) ELSE '-infinity' END FROM posted)
        AND EXISTS (SELECT FROM peer_plans.feed_authors(viewer) a WHERE a.id = r.user_id OFFSET 0)
    ORDER BY 1 DESC, 2 DESC LIMIT most;
END $$;

-- Takes the newest posts of each followed account.
CREATE FUNCTION peer_plans.by_author(viewer bigint, before peer_plans.candidate, most int) RETURNS SETOF peer_plans.candidate LANGUAGE sql STABLE AS $$
    SELECT * FROM peer_plans.feed_by_author(viewer, before.at, before.post_id, most)
$$;

-- Walks all posts for as long as that promises to be cheaper than by_author.
CREATE FUNCTION peer_plans.adaptive(viewer bigint, before peer_plans.candidate, most int) RETURNS SETOF peer_plans.candidate LANGUAGE sql STABLE AS $$
    SELECT * FROM peer_plans.feed_candidates(viewer, before.at, before.post_id, most)
$$;

CREATE TYPE peer.author AS (id text, handle text, display_name text, avatar_url text);
CREATE TYPE peer.attachment AS (kind text, url text);
CREATE TYPE peer.card AS (
    cursor text, id text, text text, published_at text, like_count int, reply_count int, viewer_has_liked boolean, viewer_has_favorited boolean,
    media peer.attachment[], author peer.author
);

CREATE FUNCTION peer.feed(viewer int, plan text, after text DEFAULT NULL) RETURNS SETOF peer.card
LANGUAGE plpgsql STABLE ROWS 20 SET plan_cache_mode = force_generic_plan SET enable_seqscan = off AS $$
DECLARE
    found_so_far peer_plans.candidate[];
    page peer.card[];
    most int := 25;
    before peer_plans.candidate := coalesce(after, '(infinity,0)')::peer_plans.candidate;
BEGIN
    LOOP
        CASE plan
            WHEN 'hashed' THEN found_so_far := ARRAY(SELECT c FROM peer_plans.hashed(viewer, before, most) c);
            WHEN 'probed' THEN found_so_far := ARRAY(SELECT c FROM peer_plans.probed(viewer, before, most) c);
            WHEN 'by_author' THEN found_so_far := ARRAY(SELECT c FROM peer_plans.by_author(viewer, before, most) c);
            WHEN 'adaptive' THEN found_so_far := ARRAY(SELECT c FROM peer_plans.adaptive(viewer, before, most) c);
        END CASE;
        page := ARRAY(
            SELECT (
                (g.at, g.id)::text, 'post_' || p.id, p.text, to_char(p.published_at, 'YYYY-MM-DD"T"HH24:MI:SS.MS"Z"'), g.like_count, g.reply_count, g.liked, g.favorited,
                CASE WHEN p.media = '[]' THEN '{}' ELSE ARRAY(SELECT m FROM jsonb_populate_recordset(NULL::peer.attachment, p.media) m) END,
                ('user_' || u.id, u.handle, u.display_name, u.avatar_url)
            )::peer.card
            FROM (
                SELECT c.at, g.* FROM unnest(found_so_far) c
                JOIN peer_plans.gate_posts(viewer, ARRAY(SELECT post_id FROM unnest(found_so_far))) g ON g.id = c.post_id
                WHERE g.hidden_as = '' AND NOT g.author_muted AND (g.author_id = viewer OR g.author_followed OR g.member
                    OR peer_plans.feed_reposter(viewer, g.id) IS NOT NULL)
                ORDER BY c.at DESC, g.id DESC LIMIT 20
            ) g
            JOIN posts p ON p.id = g.id JOIN users u ON u.id = g.author_id
            ORDER BY g.at DESC, g.id DESC);
        EXIT WHEN cardinality(page) = 20 OR cardinality(found_so_far) < most;
        most := 2 * most;
    END LOOP;
    RETURN QUERY SELECT * FROM unnest(page);
END $$;
COMMENT ON FUNCTION peer.feed IS '@behavior -connection +list';
