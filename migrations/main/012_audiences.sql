-- +goose Up

-- A post keeps the audience that it was written for, even if someone else later widens its thread or community.
ALTER TABLE posts
    -- For a reply outside any community: the audience that its thread or its parent had when it was written.
    -- Replies by the root's author always follow the root.
    ADD written_for visibility NOT NULL DEFAULT 'PUBLIC',
    -- When the post, or the earliest post that it answers, was written, if its community or the root author's account was private then.
    -- After that turns public anyone can join or follow, and those who do so without approval cannot see the post.
    ADD private_at timestamptz;

-- Set once an account has turned from private to public.
ALTER TABLE users ADD was_opened boolean NOT NULL DEFAULT false;

-- When a community's owner last made it public. That also opens the posts which the owner had written there.
CREATE TABLE community_openings (
    community_id bigint NOT NULL REFERENCES communities,
    user_id      bigint NOT NULL REFERENCES users,
    opened_at    timestamptz NOT NULL DEFAULT clock_timestamp(),
    PRIMARY KEY (community_id, user_id)
);
CREATE INDEX community_openings_by_user ON community_openings (user_id);

-- Existing posts keep their current audience.
UPDATE posts p SET private_at = now() FROM communities c WHERE c.id = p.community_id AND c.is_private AND p.published_at IS NOT NULL;
UPDATE posts p
SET written_for = greatest(root.visibility, 'FOLLOWERS'), private_at = CASE WHEN host.is_private THEN now() END
FROM posts root JOIN users host ON host.id = root.author_id
WHERE root.id = p.root_id AND p.community_id IS NULL AND p.author_id <> root.author_id AND (root.visibility <> 'PUBLIC' OR host.is_private);

-- A suspension survives the account's deletion. Only a digest of the subject is kept, since the person's data is erased.
CREATE TABLE suspended_subjects (
    digest  bytea PRIMARY KEY,
    user_id bigint NOT NULL UNIQUE REFERENCES users
);

CREATE FUNCTION subject_digest(subject text) RETURNS bytea LANGUAGE sql STABLE RETURN sha256(convert_to(subject, 'UTF8'));

-- The audience that a post shows: its root's, or a narrower one that it was written for.
CREATE FUNCTION shown_visibility(of_root visibility, written_for visibility) RETURNS visibility LANGUAGE sql IMMUTABLE
RETURN CASE WHEN of_root IN ('PUBLIC', 'FOLLOWERS') THEN greatest(of_root, written_for) ELSE of_root END;

DROP FUNCTION own_posts;

-- The content centre's filter, for its three orders. A null does not filter. Plain SQL, so that it is inlined.
-- +goose StatementBegin
CREATE FUNCTION own_posts(author bigint, statuses text[], audience text, with_media boolean, replying boolean)
RETURNS TABLE (id bigint, created_at timestamptz) LANGUAGE sql STABLE AS $$
    SELECT p.id, p.created_at FROM posts p
    WHERE p.author_id = author AND p.status <> 'ERASED' AND p.status::text = ANY (statuses)
        AND (p.status <> 'PUBLISHED' OR 'PUBLISHED' = ANY (statuses)) -- said again, for the partial index
        AND (audience IS NULL OR audience = coalesce(
            (SELECT shown_visibility(r.visibility, p.written_for) FROM posts r WHERE r.id = p.root_id), p.visibility)::text)
        AND (with_media IS NULL OR (p.media <> '[]') = with_media)
        AND (replying IS NULL OR (p.root_id IS NOT NULL) = replying)
$$;
-- +goose StatementEnd

CREATE INDEX communities_closed ON communities (id) WHERE is_closed;
