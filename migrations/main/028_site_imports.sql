-- +goose Up
-- Each record that `refract import site` has written, under a digest of its site, type and keys.
-- It outlives what it made, so that another run brings back no deleted post and no lifted block.
CREATE TABLE imported_records (
    digest uuid PRIMARY KEY,
    -- The person, community or post that it became, or 0.
    id     bigint NOT NULL,
    -- The people of a tie, such as a like or a block. Its digest could be guessed, so it is erased with either's account.
    person_id bigint,
    other_id  bigint
);
CREATE INDEX imported_records_by_person ON imported_records (person_id) WHERE person_id IS NOT NULL;
CREATE INDEX imported_records_by_other ON imported_records (other_id) WHERE other_id IS NOT NULL;
