-- +goose Up

-- An unpublished reply appears only as a placeholder above a published one. So a thread's index leaves out the unpublished replies without
-- one, and they cost a page nothing. The flag may be set needlessly, but is never missing.
ALTER TABLE posts ADD is_answered boolean NOT NULL DEFAULT false;

WITH RECURSIVE above AS (
    SELECT parent_id AS id FROM posts WHERE status = 'PUBLISHED' AND parent_id <> root_id
    UNION
    SELECT p.parent_id FROM above JOIN posts p USING (id) WHERE p.parent_id <> p.root_id
)
UPDATE posts SET is_answered = true WHERE id IN (SELECT id FROM above);

-- +goose StatementBegin
-- Sets the flag on a published reply's ancestors, up to the first that is already in the index.
CREATE FUNCTION mark_answered() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
    above bigint := NEW.parent_id;
BEGIN
    WHILE above <> NEW.root_id LOOP
        PERFORM FROM posts WHERE id = above FOR KEY SHARE; -- which keeps unmark_answered away until this commits
        UPDATE posts SET is_answered = true WHERE id = above AND NOT is_answered RETURNING parent_id INTO above;
    END LOOP;
    RETURN NULL;
END $$;

-- Clears it on the ancestors of a reply that is no longer published.
-- It skips locked rows and stops after 50, so that a deletion takes bounded time.
CREATE FUNCTION unmark_answered() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
    above bigint := NEW.parent_id;
BEGIN
    FOR step IN 1..50 LOOP
        PERFORM FROM posts WHERE id = above AND id <> NEW.root_id FOR UPDATE SKIP LOCKED;
        EXIT WHEN NOT FOUND;
        UPDATE posts p SET is_answered = false
        WHERE p.id = above AND NOT EXISTS (SELECT FROM posts below WHERE below.parent_id = p.id AND (below.status = 'PUBLISHED' OR below.is_answered))
        RETURNING CASE WHEN p.status <> 'PUBLISHED' THEN p.parent_id END INTO above;
    END LOOP;
    RETURN NULL;
END $$;
-- +goose StatementEnd

CREATE TRIGGER mark_answered AFTER INSERT OR UPDATE OF status ON posts FOR EACH ROW
WHEN (NEW.parent_id <> NEW.root_id AND NEW.status = 'PUBLISHED') EXECUTE FUNCTION mark_answered();

CREATE TRIGGER unmark_answered AFTER UPDATE OF status ON posts FOR EACH ROW
WHEN (NEW.parent_id <> NEW.root_id AND OLD.status = 'PUBLISHED' AND NEW.status <> 'PUBLISHED') EXECUTE FUNCTION unmark_answered();

-- These two include the author, so that a page can skip all posts of a hidden author.
DROP INDEX replies_by_parent, roots_by_community;
CREATE INDEX replies_by_parent ON posts (parent_id, published_at, id) INCLUDE (author_id, is_answered)
    WHERE parent_id IS NOT NULL AND (status = 'PUBLISHED' OR is_answered);
CREATE INDEX roots_by_community ON posts (community_id, published_at DESC, id DESC) INCLUDE (author_id)
    WHERE status = 'PUBLISHED' AND root_id IS NULL AND community_id IS NOT NULL;

-- The walk stops at the first published reply that it meets.
-- +goose StatementBegin
CREATE OR REPLACE FUNCTION has_live_replies(post bigint) RETURNS boolean LANGUAGE sql STABLE AS $$
    WITH RECURSIVE below AS (
        SELECT id, status FROM posts WHERE parent_id = post AND (status = 'PUBLISHED' OR is_answered)
        UNION ALL
        SELECT p.id, p.status FROM below JOIN posts p ON p.parent_id = below.id AND (p.status = 'PUBLISHED' OR p.is_answered)
    )
    SELECT EXISTS (SELECT FROM below WHERE status = 'PUBLISHED')
$$;
-- +goose StatementEnd

-- Given parallel arrays of list numbers and groups, returns the groups that one list skips.
CREATE FUNCTION groups_skipped(slots bigint[], groups text[], list bigint) RETURNS text[] LANGUAGE sql IMMUTABLE
RETURN ARRAY(SELECT skipped.name FROM unnest(slots, groups) skipped (slot, name) WHERE skipped.slot = list);
