-- +goose Up
-- Each record that `refract import site` has written, under a digest of its site, type and keys.
-- It outlives what it made, so that another run brings back no deleted post and no lifted block.
CREATE TABLE imported_records (
    digest uuid PRIMARY KEY,
    -- The person, community or post that it became, or 0.
    id     bigint NOT NULL
);
