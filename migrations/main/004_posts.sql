-- +goose Up

-- An ERASED post has lost its content for good. Its row stays, so that threads
-- hold together and its version keeps late writes out of the projections.
CREATE TYPE post_status AS ENUM ('DRAFT', 'PUBLISHED', 'TRASHED', 'TAKEN_DOWN', 'ERASED');
CREATE TYPE visibility AS ENUM ('PUBLIC', 'FOLLOWERS', 'COMMUNITY', 'PRIVATE');

CREATE TABLE posts (
    id            bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    author_id     bigint NOT NULL REFERENCES users,
    version       bigint NOT NULL DEFAULT 1,
    status        post_status NOT NULL,
    -- A reply's is PUBLIC: it adds nothing to its root's, which the gate applies.
    visibility    visibility NOT NULL,
    -- These four never change. A reply copies its parent's root and community.
    parent_id     bigint REFERENCES posts,
    root_id       bigint REFERENCES posts,
    community_id  bigint REFERENCES communities,
    quoted_id     bigint REFERENCES posts,
    created_at    timestamptz NOT NULL DEFAULT now(),
    published_at  timestamptz,
    edited_at     timestamptz,
    trashed_at    timestamptz,
    -- It outlasts a stay in the trash, so that the author cannot undo it that way.
    taken_down_by text NOT NULL DEFAULT '' CHECK (taken_down_by IN ('', 'MODERATOR', 'ADMIN')),
    -- The nearest 50, down to the parent.
    ancestor_ids  bigint[] NOT NULL DEFAULT '{}',
    text          text NOT NULL,
    media         jsonb NOT NULL,
    mentions      jsonb NOT NULL,
    hashtags      text[] NOT NULL,
    CHECK ((parent_id IS NULL) = (root_id IS NULL)),
    CHECK ((visibility = 'COMMUNITY') = (community_id IS NOT NULL AND root_id IS NULL))
);
CREATE INDEX posts_by_author ON posts (author_id, id) WHERE status <> 'ERASED';
CREATE INDEX unpublished_by_author ON posts (author_id, id) WHERE status <> 'ERASED' AND status <> 'PUBLISHED';
CREATE INDEX posts_in_trash ON posts (trashed_at) WHERE status = 'TRASHED';
CREATE INDEX roots_by_time ON posts (published_at DESC, id DESC) INCLUDE (author_id, community_id, visibility)
    WHERE status = 'PUBLISHED' AND root_id IS NULL;
CREATE INDEX roots_by_author ON posts (author_id, published_at DESC, id DESC) INCLUDE (visibility)
    WHERE status = 'PUBLISHED' AND root_id IS NULL;
CREATE INDEX roots_by_community ON posts (community_id, published_at DESC, id DESC)
    WHERE status = 'PUBLISHED' AND root_id IS NULL AND community_id IS NOT NULL;
CREATE INDEX replies_by_author ON posts (author_id, published_at DESC, id DESC) WHERE status = 'PUBLISHED' AND root_id IS NOT NULL;
CREATE INDEX replies_by_parent ON posts (parent_id, published_at, id) WHERE parent_id IS NOT NULL;

CREATE TABLE likes (
    user_id    bigint NOT NULL REFERENCES users,
    post_id    bigint NOT NULL REFERENCES posts,
    created_at timestamptz NOT NULL DEFAULT clock_timestamp(),
    PRIMARY KEY (user_id, post_id)
);
-- The condition always holds. It keeps the gate off this index, and off reposts_by_user.
CREATE INDEX likes_by_user ON likes (user_id, created_at DESC) INCLUDE (post_id) WHERE created_at IS NOT NULL;
CREATE INDEX likes_by_time ON likes (created_at DESC) INCLUDE (post_id);

-- An ended repost stays for a while, since feeds that are being paged still place its post by it.
CREATE TABLE reposts (
    id         bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    user_id    bigint NOT NULL REFERENCES users,
    post_id    bigint NOT NULL REFERENCES posts,
    created_at timestamptz NOT NULL DEFAULT clock_timestamp(),
    ended_at   timestamptz
);
CREATE UNIQUE INDEX reposts_live ON reposts (user_id, post_id) WHERE ended_at IS NULL;
CREATE INDEX reposts_ended ON reposts (ended_at) WHERE ended_at IS NOT NULL;
CREATE INDEX reposts_by_time ON reposts (created_at DESC, post_id DESC);
CREATE INDEX reposts_by_user ON reposts (user_id, created_at DESC, post_id DESC) WHERE created_at IS NOT NULL;
CREATE INDEX reposts_by_post ON reposts (post_id, user_id);

-- A count is the sum of a post's slots. People write to different slots, so the
-- likes of a viral post do not queue for one row. Replies count while they are published.
CREATE TABLE post_counts (
    post_id bigint NOT NULL,
    slot    smallint NOT NULL,
    likes   integer NOT NULL,
    replies integer NOT NULL,
    reposts integer NOT NULL,
    PRIMARY KEY (post_id, slot)
) WITH (fillfactor = 80);

CREATE FUNCTION count_slot(user_id bigint) RETURNS smallint LANGUAGE sql IMMUTABLE AS 'SELECT (user_id % 16)::smallint';

-- One row for each post that a person has opened, at the latest visit.
CREATE TABLE visits (
    id        bigint NOT NULL GENERATED ALWAYS AS IDENTITY,
    user_id   bigint NOT NULL REFERENCES users,
    post_id   bigint NOT NULL REFERENCES posts,
    viewed_at timestamptz NOT NULL DEFAULT clock_timestamp(),
    PRIMARY KEY (user_id, post_id)
);
CREATE INDEX visits_by_time ON visits (user_id, viewed_at, post_id);

-- The walk stops at the first published reply that it meets.
-- +goose StatementBegin
CREATE FUNCTION has_live_replies(post bigint) RETURNS boolean LANGUAGE sql STABLE AS $$
    WITH RECURSIVE below AS (
        SELECT id, status FROM posts WHERE parent_id = post
        UNION ALL
        SELECT p.id, p.status FROM below JOIN posts p ON p.parent_id = below.id
    )
    SELECT EXISTS (SELECT FROM below WHERE status = 'PUBLISHED')
$$;
-- +goose StatementEnd

-- The content centre's filter, for its three orders. A null chooses everything. Plain SQL, so that it is inlined.
-- +goose StatementBegin
CREATE FUNCTION own_posts(author bigint, statuses text[], audience text, with_media boolean, replying boolean)
RETURNS TABLE (id bigint) LANGUAGE sql STABLE AS $$
    SELECT p.id FROM posts p
    WHERE p.author_id = author AND p.status <> 'ERASED' AND p.status::text = ANY (statuses)
        AND (p.status <> 'PUBLISHED' OR 'PUBLISHED' = ANY (statuses)) -- said again, for the partial index
        AND (audience IS NULL OR coalesce((SELECT r.visibility FROM posts r WHERE r.id = p.root_id), p.visibility)::text = audience)
        AND (with_media IS NULL OR (p.media <> '[]') = with_media)
        AND (replying IS NULL OR (p.root_id IS NOT NULL) = replying)
$$;
-- +goose StatementEnd
