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

-- The FOLLOWING feed before the gate, newest first: up to `most` candidates that are
-- newer than `since` and lie before a position. Follows begun after `moment` do not
-- count, so that paging is not disturbed by them. Pools, the read-time merge and the
-- owner's own answer all come from here.
-- +goose StatementBegin
CREATE FUNCTION feed_candidates(
    viewer bigint, moment timestamptz, since timestamptz, before_at timestamptz, before_id bigint, most integer
)
RETURNS TABLE (at timestamptz, post_id bigint)
LANGUAGE plpgsql STABLE SET plan_cache_mode = force_generic_plan SET enable_seqscan = off AS $$
DECLARE
    -- About how many posts can be skimmed for the price of visiting each followed author.
    skimmable integer := 200 + (SELECT following_count FROM users WHERE id = viewer);
BEGIN
    IF since > '-infinity' AND NOT EXISTS (
        SELECT FROM posts WHERE status = 'PUBLISHED' AND published_at > since AND published_at <= before_at
        ORDER BY published_at DESC OFFSET skimmable
    ) THEN
        RETURN QUERY
        SELECT p.published_at, p.id FROM posts p
        WHERE p.status = 'PUBLISHED' AND p.published_at > since AND (p.published_at, p.id) < (before_at, before_id)
            AND (p.author_id = viewer OR p.visibility <> 'PRIVATE' AND EXISTS (
                SELECT FROM feed_authors(viewer, moment) a WHERE a.id = p.author_id OFFSET 0))
        ORDER BY 1 DESC, 2 DESC LIMIT most;
    ELSE
        RETURN QUERY
        SELECT p.published_at, p.id
        FROM (SELECT id FROM feed_authors(viewer, moment) UNION ALL SELECT viewer) author, LATERAL (
            SELECT published_at, id FROM posts
            WHERE author_id = author.id AND status = 'PUBLISHED' AND (author_id = viewer OR visibility <> 'PRIVATE')
                AND published_at > since AND (published_at, id) < (before_at, before_id)
            ORDER BY 1 DESC, 2 DESC LIMIT most
        ) p
        ORDER BY 1 DESC, 2 DESC LIMIT most;
    END IF;
END $$;
-- +goose StatementEnd

-- Whom the viewer followed at a moment, and has not muted. Plain SQL, so that it is inlined.
-- +goose StatementBegin
CREATE FUNCTION feed_authors(viewer bigint, moment timestamptz) RETURNS TABLE (id bigint)
LANGUAGE sql STABLE AS $$
    SELECT followee_id FROM follows
    WHERE follower_id = viewer AND accepted_at <= moment
        AND NOT EXISTS (SELECT FROM mutes WHERE muter_id = viewer AND muted_id = followee_id)
$$;
-- +goose StatementEnd
