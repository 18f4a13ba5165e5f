-- +goose Up

CREATE SEQUENCE feed_pool_versions;

-- The pointer to a person's current pool, and the state of its next rebuild.
CREATE TABLE feed_pointers (
    user_id       bigint PRIMARY KEY REFERENCES users,
    version       bigint NOT NULL DEFAULT 0,
    -- The pool reflects the person at this feed_revision, and all posts up to the watermark.
    feed_revision bigint NOT NULL DEFAULT -1,
    watermark     timestamptz,
    wanted_at     timestamptz,
    -- The lease is on building next_version, and only its holder can flip the pointer.
    next_version  bigint,
    leased_until  timestamptz
);
CREATE INDEX feed_pointers_wanted ON feed_pointers (wanted_at) WHERE wanted_at IS NOT NULL;

-- The next three functions say what a feed takes in. They are plain SQL, so that they are inlined.
-- Relations begun after `moment` do not count, so that paging is not disturbed by them.

-- +goose StatementBegin
CREATE FUNCTION feed_authors(viewer bigint, moment timestamptz) RETURNS TABLE (id bigint)
LANGUAGE sql STABLE AS $$
    SELECT followee_id FROM follows
    WHERE follower_id = viewer AND accepted_at <= moment
        AND NOT EXISTS (SELECT FROM mutes WHERE muter_id = viewer AND muted_id = followee_id)
$$;
-- +goose StatementEnd

-- +goose StatementBegin
CREATE FUNCTION feed_communities(viewer bigint, moment timestamptz) RETURNS TABLE (id bigint)
LANGUAGE sql STABLE AS $$
    SELECT community_id FROM community_members WHERE user_id = viewer AND joined_at <= moment
$$;
-- +goose StatementEnd

-- A post stands once, at its earliest activity, so these are the reposts with no
-- earlier reason beside them. One that ended after `live_at` keeps its place: else
-- its post could jump to a part of the feed that the reader has passed, or has yet to reach.
-- +goose StatementBegin
CREATE FUNCTION feed_reposts(viewer bigint, moment timestamptz, live_at timestamptz)
RETURNS TABLE (user_id bigint, at timestamptz, post_id bigint)
LANGUAGE sql STABLE AS $$
    SELECT r.user_id, r.created_at, r.post_id FROM reposts r
    WHERE coalesce(r.ended_at, 'infinity') > live_at
        AND EXISTS (
            SELECT FROM posts p
            WHERE p.id = r.post_id AND p.status = 'PUBLISHED' AND p.root_id IS NULL AND p.author_id <> viewer
                AND NOT EXISTS (SELECT FROM feed_authors(viewer, moment) a WHERE a.id = p.author_id)
                AND NOT EXISTS (SELECT FROM feed_communities(viewer, moment) c WHERE c.id = p.community_id)
                AND NOT EXISTS (
                    -- By the array, the cost is bounded by the viewer's follows and not by the post's fame.
                    SELECT FROM reposts earlier
                    WHERE earlier.post_id = r.post_id AND earlier.user_id = ANY (ARRAY(SELECT id FROM feed_authors(viewer, moment)))
                        AND (earlier.created_at, earlier.id) < (r.created_at, r.id) AND coalesce(earlier.ended_at, 'infinity') > live_at
                    OFFSET 0)
            OFFSET 0)
$$;
-- +goose StatementEnd

-- The FOLLOWING feed before the gate, newest first: up to `most` candidates that are
-- newer than `since` and lie before a position. Pools, the read-time merge and the
-- owner's own answer all come from here.
-- +goose StatementBegin
CREATE FUNCTION feed_candidates(
    viewer bigint, moment timestamptz, live_at timestamptz, since timestamptz, before_at timestamptz, before_id bigint, most integer
)
RETURNS TABLE (at timestamptz, post_id bigint)
LANGUAGE plpgsql STABLE SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET jit = off AS $$
#variable_conflict use_column
DECLARE
    -- About how many posts can be skimmed for the price of visiting each followed author.
    skimmable integer := 200 + (SELECT following_count FROM users WHERE id = viewer);
BEGIN
    IF since > '-infinity' AND NOT EXISTS (
        (SELECT FROM posts WHERE status = 'PUBLISHED' AND root_id IS NULL AND published_at > since AND published_at <= before_at
            ORDER BY published_at DESC LIMIT skimmable + 1)
        UNION ALL
        (SELECT FROM reposts WHERE created_at > since AND created_at <= before_at ORDER BY created_at DESC LIMIT skimmable + 1)
        OFFSET skimmable
    ) THEN
        RETURN QUERY
        SELECT p.published_at, p.id FROM posts p
        WHERE p.status = 'PUBLISHED' AND p.root_id IS NULL AND p.published_at > since AND (p.published_at, p.id) < (before_at, before_id)
            AND (p.author_id = viewer
                OR p.visibility <> 'PRIVATE' AND EXISTS (SELECT FROM feed_authors(viewer, moment) a WHERE a.id = p.author_id OFFSET 0)
                OR p.visibility = 'COMMUNITY' AND EXISTS (SELECT FROM feed_communities(viewer, moment) c WHERE c.id = p.community_id OFFSET 0))
        UNION ALL
        SELECT r.at, r.post_id FROM feed_reposts(viewer, moment, live_at) r
        WHERE r.at > since AND (r.at, r.post_id) < (before_at, before_id)
            AND EXISTS (SELECT FROM feed_authors(viewer, moment) a WHERE a.id = r.user_id OFFSET 0)
        ORDER BY 1 DESC, 2 DESC LIMIT most;
    ELSE
        RETURN QUERY
        WITH followed AS MATERIALIZED (
            SELECT id FROM feed_authors(viewer, moment)
        ), posted AS MATERIALIZED (
            (SELECT p.* FROM (SELECT id FROM followed UNION ALL SELECT viewer) author, LATERAL (
                SELECT published_at, id FROM posts
                WHERE author_id = author.id AND status = 'PUBLISHED' AND root_id IS NULL AND (author_id = viewer OR visibility <> 'PRIVATE')
                    AND published_at > since AND (published_at, id) < (before_at, before_id)
                ORDER BY 1 DESC, 2 DESC LIMIT most
            ) p ORDER BY 1 DESC, 2 DESC LIMIT most)
            UNION
            (SELECT p.* FROM feed_communities(viewer, moment) community, LATERAL (
                SELECT published_at, id FROM posts
                WHERE community_id = community.id AND status = 'PUBLISHED' AND root_id IS NULL
                    AND published_at > since AND (published_at, id) < (before_at, before_id)
                ORDER BY 1 DESC, 2 DESC LIMIT most
            ) p ORDER BY 1 DESC, 2 DESC LIMIT most)
            ORDER BY 1 DESC, 2 DESC LIMIT most
        )
        SELECT * FROM posted
        UNION ALL
        (SELECT r.* FROM followed, LATERAL (
            SELECT at, post_id FROM feed_reposts(viewer, moment, live_at)
            WHERE user_id = followed.id AND (at, post_id) < (before_at, before_id)
                -- Nothing older than a full batch of posts can get in.
                AND at > (SELECT CASE WHEN count(*) = most THEN min(published_at) - interval '1 microsecond' ELSE since END FROM posted)
            ORDER BY 1 DESC, 2 DESC LIMIT most
        ) r ORDER BY 1 DESC, 2 DESC LIMIT most)
        ORDER BY 1 DESC, 2 DESC LIMIT most;
    END IF;
END $$;
-- +goose StatementEnd

-- Whose repost keeps a post in the feed now, of the people whom the viewer follows.
-- +goose StatementBegin
CREATE FUNCTION feed_reposter(followed bigint[], post bigint) RETURNS bigint
LANGUAGE plpgsql STABLE SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET jit = off AS $$
BEGIN RETURN (
    SELECT r.user_id FROM reposts r
    WHERE r.post_id = post AND r.user_id = ANY (followed) AND r.ended_at IS NULL AND (SELECT status FROM users WHERE id = r.user_id) = 'ACTIVE'
    ORDER BY r.created_at, r.id LIMIT 1
);
END $$;
-- +goose StatementEnd
