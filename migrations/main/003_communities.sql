-- +goose Up

CREATE TYPE community_role AS ENUM ('OWNER', 'MODERATOR', 'MEMBER');

-- A community closes when its last member's account is deleted. The row stays, without its text, for the posts in it.
CREATE TABLE communities (
    id           bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    version      bigint NOT NULL DEFAULT 1,
    slug         text NOT NULL,
    name         text NOT NULL,
    description  text NOT NULL,
    is_private   boolean NOT NULL,
    is_closed    boolean NOT NULL DEFAULT false,
    member_count integer NOT NULL DEFAULT 0
);
CREATE UNIQUE INDEX communities_slug ON communities (lower(slug)) WHERE NOT is_closed;

-- A row that has not yet joined is a request. Each new request has a new id.
CREATE TABLE community_members (
    id           bigint NOT NULL GENERATED ALWAYS AS IDENTITY,
    community_id bigint NOT NULL REFERENCES communities,
    user_id      bigint NOT NULL REFERENCES users,
    role         community_role NOT NULL DEFAULT 'MEMBER',
    created_at   timestamptz NOT NULL DEFAULT clock_timestamp(),
    joined_at    timestamptz,
    admitted_by  bigint,
    PRIMARY KEY (user_id, community_id) INCLUDE (joined_at)
);
CREATE INDEX community_members_joined ON community_members (community_id, joined_at, user_id) WHERE joined_at IS NOT NULL;
CREATE INDEX community_members_waiting ON community_members (community_id, created_at, user_id) WHERE joined_at IS NULL;
CREATE INDEX community_members_in_charge ON community_members (community_id) WHERE role <> 'MEMBER';
