-- +goose Up

-- The revision counts the changes to one person's favorites.
CREATE TABLE favorite_lists (
    user_id  bigint PRIMARY KEY REFERENCES users,
    revision bigint NOT NULL
);

CREATE TABLE favorite_folders (
    id             bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    user_id        bigint NOT NULL REFERENCES users,
    name           text NOT NULL,
    favorite_count integer NOT NULL DEFAULT 0
);
CREATE UNIQUE INDEX favorite_folders_name ON favorite_folders (user_id, lower(name));

-- A row holds the revision that last changed it, and stays when it is removed,
-- so that a projection can ask for everything after a revision.
CREATE TABLE favorites (
    id           bigint NOT NULL GENERATED ALWAYS AS IDENTITY UNIQUE,
    user_id      bigint NOT NULL REFERENCES users,
    post_id      bigint NOT NULL REFERENCES posts,
    revision     bigint NOT NULL,
    folder_id    bigint REFERENCES favorite_folders,
    saved_at     timestamptz NOT NULL DEFAULT clock_timestamp(),
    -- The post's, which never changes once it is set.
    published_at timestamptz NOT NULL,
    removed_at   timestamptz,
    PRIMARY KEY (user_id, post_id) INCLUDE (removed_at)
);
CREATE INDEX favorites_by_revision ON favorites (user_id, revision);
CREATE INDEX favorites_by_saved_at ON favorites (user_id, saved_at, post_id) WHERE removed_at IS NULL;
CREATE INDEX favorites_by_published_at ON favorites (user_id, published_at, post_id) WHERE removed_at IS NULL;
CREATE INDEX favorites_by_folder ON favorites (folder_id, saved_at, post_id) WHERE folder_id IS NOT NULL;
