-- +goose Up
-- A digest of what decides whose the record is and who sees it, by which a later line that disagrees is noticed.
-- A person's could confirm a guess at their subject, so their record has a person_id too, and loses both with the account.
ALTER TABLE imported_records ADD COLUMN terms bigint;
