-- +goose Up

CREATE TYPE user_status AS ENUM ('ACTIVE', 'SUSPENDED', 'DELETED');

CREATE TABLE users (
    id              bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    subject         text CONSTRAINT users_subject UNIQUE,
    status          user_status NOT NULL DEFAULT 'ACTIVE',
    -- The version covers the profile: the columns from here to created_at.
    version         bigint NOT NULL DEFAULT 1,
    handle          text NOT NULL,
    display_name    text NOT NULL,
    bio             text NOT NULL,
    avatar_url      text,
    is_private      boolean NOT NULL,
    created_at      timestamptz NOT NULL DEFAULT now(),
    follower_count  integer NOT NULL DEFAULT 0,
    following_count integer NOT NULL DEFAULT 0,
    -- Rises with each act that changes which older posts belong in the person's feed.
    feed_revision   bigint NOT NULL DEFAULT 0
) WITH (fillfactor = 80);
CREATE UNIQUE INDEX users_handle ON users (lower(handle)) WHERE status <> 'DELETED';
CREATE INDEX users_deleted ON users (id) WHERE status = 'DELETED';

-- A row that is not yet accepted is a request. Each new request has a new id.
CREATE TABLE follows (
    id          bigint NOT NULL GENERATED ALWAYS AS IDENTITY,
    follower_id bigint NOT NULL REFERENCES users,
    followee_id bigint NOT NULL REFERENCES users,
    created_at  timestamptz NOT NULL DEFAULT clock_timestamp(),
    accepted_at timestamptz,
    PRIMARY KEY (follower_id, followee_id) INCLUDE (accepted_at),
    CHECK (follower_id <> followee_id)
);
CREATE INDEX follows_followers ON follows (followee_id, accepted_at, follower_id) WHERE accepted_at IS NOT NULL;
CREATE INDEX follows_following ON follows (follower_id, accepted_at, followee_id) WHERE accepted_at IS NOT NULL;
CREATE INDEX follows_requests ON follows (followee_id, created_at, follower_id) WHERE accepted_at IS NULL;

CREATE TABLE blocks (
    blocker_id bigint NOT NULL REFERENCES users,
    blocked_id bigint NOT NULL REFERENCES users,
    created_at timestamptz NOT NULL DEFAULT clock_timestamp(),
    PRIMARY KEY (blocker_id, blocked_id)
);
CREATE INDEX blocks_by_blocked ON blocks (blocked_id, blocker_id);
CREATE INDEX blocks_by_time ON blocks (blocker_id, created_at, blocked_id);

CREATE TABLE mutes (
    muter_id   bigint NOT NULL REFERENCES users,
    muted_id   bigint NOT NULL REFERENCES users,
    created_at timestamptz NOT NULL DEFAULT clock_timestamp(),
    PRIMARY KEY (muter_id, muted_id)
);
CREATE INDEX mutes_by_muted ON mutes (muted_id);
CREATE INDEX mutes_by_time ON mutes (muter_id, created_at, muted_id);

-- Deleted accounts whose data has yet to be removed.
CREATE TABLE erasures (
    user_id bigint PRIMARY KEY REFERENCES users
);

CREATE TABLE idempotency_keys (
    user_id     bigint NOT NULL REFERENCES users,
    key         text NOT NULL,
    fingerprint bytea NOT NULL,
    object_id   bigint NOT NULL DEFAULT 0,
    expires_at  timestamptz NOT NULL,
    PRIMARY KEY (user_id, key)
);
CREATE INDEX idempotency_keys_by_expiry ON idempotency_keys (expires_at);
