-- +goose Up

-- A pool's version is random, and its pointer is valid only in the era that it was set in: see current_era.
DROP SEQUENCE feed_pool_versions;
ALTER TABLE feed_pointers ADD era text NOT NULL DEFAULT '';

CREATE VIEW current_pools AS
SELECT p.user_id, p.version, p.feed_revision, p.watermark FROM feed_pointers p WHERE p.era = current_era();
