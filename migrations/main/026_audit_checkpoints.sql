-- +goose Up
-- A table that is too large for one audit is compared in parts: the next begins after this key. The count says whose turn it is among the extra documents.
ALTER TABLE generations ADD audited_through jsonb, ADD audits bigint NOT NULL DEFAULT 0;
