-- +goose Up

CREATE TYPE post_status AS ENUM ('DRAFT', 'PUBLISHED', 'TRASHED');
CREATE TYPE visibility AS ENUM ('PUBLIC', 'FOLLOWERS', 'PRIVATE');

CREATE TABLE posts (
    id           bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    author_id    bigint NOT NULL REFERENCES users,
    version      bigint NOT NULL DEFAULT 1,
    status       post_status NOT NULL,
    visibility   visibility NOT NULL,
    has_media    boolean NOT NULL GENERATED ALWAYS AS (media <> '[]') STORED,
    created_at   timestamptz NOT NULL DEFAULT now(),
    published_at timestamptz,
    edited_at    timestamptz,
    trashed_at   timestamptz,
    text         text NOT NULL,
    media        jsonb NOT NULL,
    mentions     jsonb NOT NULL,
    hashtags     text[] NOT NULL
);
CREATE INDEX posts_published_by_author ON posts (author_id, published_at DESC, id DESC) INCLUDE (visibility) WHERE status = 'PUBLISHED';
CREATE INDEX posts_published ON posts (published_at DESC, id DESC) INCLUDE (author_id, visibility) WHERE status = 'PUBLISHED';

CREATE TABLE likes (
    user_id    bigint NOT NULL REFERENCES users,
    post_id    bigint NOT NULL REFERENCES posts,
    created_at timestamptz NOT NULL DEFAULT clock_timestamp(),
    PRIMARY KEY (user_id, post_id)
);

-- A count is the sum of a post's slots. People write to different slots, so the
-- likes of a viral post do not queue for one row.
CREATE TABLE post_counts (
    post_id bigint NOT NULL,
    slot    smallint NOT NULL,
    likes   integer NOT NULL DEFAULT 0,
    PRIMARY KEY (post_id, slot)
) WITH (fillfactor = 80);
