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
CREATE TABLE shard_placements (
    shard    integer PRIMARY KEY,
    database text NOT NULL
);
