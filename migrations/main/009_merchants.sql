-- +goose Up

CREATE TYPE merchant_role AS ENUM ('OWNER', 'FINANCE', 'VIEWER');

CREATE TABLE merchants (
    id        bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    version   bigint NOT NULL DEFAULT 1,
    name      text NOT NULL,
    time_zone text NOT NULL
);

CREATE TABLE merchant_members (
    merchant_id bigint NOT NULL REFERENCES merchants,
    user_id     bigint NOT NULL REFERENCES users,
    role        merchant_role NOT NULL,
    PRIMARY KEY (merchant_id, user_id)
);
CREATE INDEX merchant_members_by_user ON merchant_members (user_id, merchant_id);

-- Which bill database, by its name in the settings, holds each logical shard.
-- A route is good while the shard's fence in that database has the same epoch.
CREATE TABLE shard_placements (
    shard    integer PRIMARY KEY,
    database text NOT NULL,
    epoch    integer NOT NULL DEFAULT 1
);

CREATE TABLE big_merchants (
    merchant_id bigint PRIMARY KEY REFERENCES merchants,
    shard_group integer NOT NULL
);

CREATE SEQUENCE shard_movers;

-- The one move under way: a shard to another database, or a merchant out of its shard into a group.
CREATE TABLE shard_moves (
    shard       integer NOT NULL,
    epoch       integer NOT NULL,
    source      text NOT NULL,
    target      text NOT NULL,
    -- 0 when the whole shard moves.
    merchant_id bigint NOT NULL,
    shard_group integer NOT NULL,
    -- Where the copy goes on: which of its streams, and after which key.
    stream      integer NOT NULL DEFAULT 0,
    position    jsonb,
    copied      bigint NOT NULL DEFAULT 0,
    -- Each run takes the next number, and so turns away an earlier one that is only thought dead.
    mover       bigint NOT NULL DEFAULT nextval('shard_movers'),
    switched    boolean NOT NULL DEFAULT false
);
CREATE UNIQUE INDEX shard_moves_one_at_a_time ON shard_moves ((true));

-- One row for each hour whose trades are to be read from the upstream endpoint, for all merchants.
CREATE TABLE trade_sweeps (
    starts_at timestamptz PRIMARY KEY,
    due_at    timestamptz NOT NULL,
    -- When the read that reached the last page began.
    swept_at  timestamptz
);
CREATE INDEX trade_sweeps_due ON trade_sweeps (due_at) WHERE swept_at IS NULL;
