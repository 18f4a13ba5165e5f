-- +goose Up

-- Follow-up work for a change that affects any number of rows. A job does it in batches. Mutations only add rows, so none waits for a worker.
-- A later sweep of the same subject replaces an earlier one.
CREATE TABLE sweeps (
    id         bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    -- What is brought up to date.
    target     text NOT NULL CHECK (target IN ('SEARCH', 'INBOXES')),
    -- Which posts or notifications are visited. See jobs/sweeps.
    scope      text NOT NULL,
    subject_id bigint NOT NULL,
    -- For a change to one inbox: whose notifications, and those that had arrived by which revision.
    actor_id   bigint NOT NULL DEFAULT 0,
    revision   bigint NOT NULL DEFAULT 0,
    after_key  bigint NOT NULL DEFAULT 0,
    after_id   bigint NOT NULL DEFAULT 0,
    created_at timestamptz NOT NULL DEFAULT now(),
    due_at     timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX sweeps_due ON sweeps (target, due_at);
CREATE INDEX sweeps_by_subject ON sweeps (subject_id, scope);

CREATE INDEX replies_by_root ON posts (root_id, id) WHERE root_id IS NOT NULL;
CREATE INDEX posts_by_community ON posts (community_id, id) WHERE community_id IS NOT NULL;

-- Rises with each change to a row that changes who may see other rows' posts.
ALTER TABLE posts ADD audience_revision integer NOT NULL DEFAULT 0;
ALTER TABLE users ADD audience_revision integer NOT NULL DEFAULT 0;
ALTER TABLE communities ADD audience_revision integer NOT NULL DEFAULT 0;

-- +goose StatementBegin
CREATE FUNCTION sweep_audience() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    -- An account's erasure would otherwise add two sweeps for each of its posts.
    IF TG_ARGV[0] = 'THREAD' THEN
        IF NEW.status = 'ERASED' AND NOT EXISTS (SELECT FROM posts WHERE root_id = NEW.id) THEN
            RETURN NEW;
        END IF;
    END IF;
    NEW.audience_revision := OLD.audience_revision + 1;
    INSERT INTO sweeps (target, scope, subject_id) VALUES ('SEARCH', TG_ARGV[0], NEW.id), ('INBOXES', TG_ARGV[0], NEW.id);
    RETURN NEW;
END $$;

CREATE FUNCTION sweep_suspension() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO sweeps (target, scope, subject_id) VALUES ('INBOXES', 'ACTOR', NEW.id), ('INBOXES', 'RECIPIENT', NEW.id);
    RETURN NULL;
END $$;
-- +goose StatementEnd

CREATE TRIGGER sweep_audience BEFORE UPDATE OF status, visibility, private_at ON posts FOR EACH ROW
WHEN (OLD.root_id IS NULL AND OLD.published_at IS NOT NULL
    AND ((OLD.status = 'PUBLISHED') <> (NEW.status = 'PUBLISHED') OR (OLD.visibility, OLD.private_at) IS DISTINCT FROM (NEW.visibility, NEW.private_at)))
EXECUTE FUNCTION sweep_audience('THREAD');

CREATE TRIGGER sweep_audience BEFORE UPDATE OF status, is_private ON users FOR EACH ROW
WHEN (OLD.status <> NEW.status OR OLD.is_private <> NEW.is_private) EXECUTE FUNCTION sweep_audience('AUTHOR');

CREATE TRIGGER sweep_audience BEFORE UPDATE OF is_private ON communities FOR EACH ROW
WHEN (OLD.is_private <> NEW.is_private) EXECUTE FUNCTION sweep_audience('COMMUNITY');

CREATE TRIGGER sweep_suspension AFTER UPDATE OF status ON users FOR EACH ROW
WHEN (OLD.status = 'ACTIVE' AND NEW.status = 'SUSPENDED') EXECUTE FUNCTION sweep_suspension();
