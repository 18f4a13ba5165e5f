-- +goose Up

ALTER TABLE posts ADD content_warning text, ADD reply_policy text NOT NULL DEFAULT 'EVERYONE', ADD is_hidden boolean NOT NULL DEFAULT false;

-- What a published post said before an edit.
CREATE TABLE post_versions (
    post_id         bigint NOT NULL REFERENCES posts,
    version         bigint NOT NULL,
    text            text NOT NULL,
    media           jsonb NOT NULL,
    content_warning text,
    replaced_at     timestamptz NOT NULL DEFAULT clock_timestamp(),
    PRIMARY KEY (post_id, version)
);
CREATE INDEX post_versions_by_time ON post_versions (post_id, replaced_at, version);

CALL log_facts('posts', $$
    ('POST', r.id, 0, (r.author_id, r.root_id, r.community_id, r.status, r.visibility, r.written_for, r.private_at,
        r.edited_at, r.published_at, r.published_in, r.version, r.stamp, r.audience_revision,
        r.is_hidden, r.reply_policy, CASE WHEN r.reply_policy = 'MENTIONED' THEN r.mentions END)::text),
    ('PERSON_TIMELINE', r.author_id, 0, CASE WHEN r.status = 'PUBLISHED' AND r.root_id IS NULL AND r.visibility <> 'PRIVATE' THEN (r.id, r.published_at)::text END),
    ('OWN_TIMELINE', r.author_id, 0, CASE WHEN r.status = 'PUBLISHED' AND r.root_id IS NULL THEN (r.id, r.published_at)::text END),
    ('COMMUNITY_TIMELINE', r.community_id, 0, CASE WHEN r.status = 'PUBLISHED' AND r.root_id IS NULL THEN (r.id, r.published_at)::text END)
$$);

-- The phrase is as it was typed. folded is what is looked for, and is made by the application.
CREATE TABLE muted_words (
    user_id    bigint NOT NULL REFERENCES users,
    folded     text NOT NULL,
    phrase     text NOT NULL,
    ends_at    timestamptz,
    created_at timestamptz NOT NULL DEFAULT clock_timestamp(),
    PRIMARY KEY (user_id, folded)
);
CREATE INDEX muted_words_by_end ON muted_words (ends_at) WHERE ends_at IS NOT NULL;

CREATE TABLE muted_threads (
    user_id    bigint NOT NULL REFERENCES users,
    root_id    bigint NOT NULL REFERENCES posts,
    ends_at    timestamptz,
    created_at timestamptz NOT NULL DEFAULT clock_timestamp(),
    PRIMARY KEY (user_id, root_id)
);
CREATE INDEX muted_threads_by_end ON muted_threads (ends_at) WHERE ends_at IS NOT NULL;

CALL log_facts('muted_words', $$ ('MUTES', r.user_id, 0, (r.folded, r.ends_at)::text) $$);
CALL log_facts('muted_threads', $$ ('MUTES', r.user_id, 0, (r.root_id, r.ends_at)::text) $$);

-- A deleted account's handle. Both are digests: of the handle in lower case, and of that with the subject, which may take it again.
CREATE TABLE held_handles (
    digest     bytea PRIMARY KEY,
    holder     bytea NOT NULL,
    expires_at timestamptz NOT NULL
);
CREATE INDEX held_handles_by_expiry ON held_handles (expires_at);

-- Its file is in the blob store, under its id.
CREATE TABLE account_exports (
    id         bigint PRIMARY KEY DEFAULT random_id(),
    user_id    bigint NOT NULL UNIQUE REFERENCES users,
    status     text NOT NULL DEFAULT 'RUNNING' CHECK (status IN ('RUNNING', 'DONE', 'FAILED')),
    created_at timestamptz NOT NULL DEFAULT now(),
    expires_at timestamptz NOT NULL DEFAULT now() + interval '7 days'
);

-- +goose StatementBegin
-- The job builds the file of a new row, and removes that of a deleted one.
CREATE FUNCTION on_export() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    PERFORM enqueue_job('export_account', coalesce(NEW.id, OLD.id));
    RETURN NULL;
END $$;

CREATE OR REPLACE FUNCTION enqueue_lost_jobs() RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    PERFORM enqueue_sweep(s) FROM sweeps s WHERE NOT EXISTS (SELECT FROM unfinished_jobs() WHERE (kind, row_id) = ('sweep_' || lower(s.target), s.id));
    PERFORM enqueue_job('erase_account', e.user_id) FROM erasures e WHERE NOT EXISTS (SELECT FROM unfinished_jobs() WHERE (kind, row_id) = ('erase_account', e.user_id));
    PERFORM enqueue_job('export_account', e.id) FROM account_exports e
    WHERE e.status = 'RUNNING' AND NOT EXISTS (SELECT FROM unfinished_jobs() WHERE (kind, row_id) = ('export_account', e.id));
END $$;
-- +goose StatementEnd

CREATE TRIGGER enqueue AFTER INSERT OR DELETE ON account_exports FOR EACH ROW EXECUTE FUNCTION on_export();
