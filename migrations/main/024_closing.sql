-- +goose Up

CREATE TABLE uploads (
    id           bigint PRIMARY KEY DEFAULT random_id(),
    user_id      bigint NOT NULL REFERENCES users,
    bytes        bigint NOT NULL,
    expires_at   timestamptz NOT NULL DEFAULT now() + interval '1 day',
    has_arrived  boolean NOT NULL DEFAULT false,
    -- The secret part of its URL.
    token        text NOT NULL UNIQUE,
    content_type text NOT NULL,
    name         text NOT NULL
);
CREATE INDEX uploads_by_user ON uploads (user_id);
CREATE INDEX uploads_by_expiry ON uploads (expires_at);

CREATE TABLE statement_imports (
    id          bigint PRIMARY KEY DEFAULT random_id(),
    merchant_id bigint NOT NULL REFERENCES merchants,
    -- Null for the command's, and once the member's account is erased.
    created_by  bigint REFERENCES users,
    created_at  timestamptz NOT NULL DEFAULT now(),
    -- A merchant's imports and undos run one at a time, in this order.
    queued_at   timestamptz NOT NULL DEFAULT now(),
    finished_at timestamptz,
    -- Once this is set, the status is that of the undo.
    undone_at   timestamptz,
    undone_by   bigint REFERENCES users,
    status      text NOT NULL DEFAULT 'RUNNING' CHECK (status IN ('RUNNING', 'DONE', 'FAILED')),
    upload_ids  bigint[] NOT NULL,
    file_names  text[] NOT NULL,
    request     jsonb NOT NULL,
    report      jsonb NOT NULL DEFAULT '{}'
);
CREATE INDEX statement_imports_by_merchant ON statement_imports (merchant_id, created_at, id);
CREATE INDEX statement_imports_running ON statement_imports (merchant_id, queued_at) WHERE status = 'RUNNING';
CREATE INDEX statement_imports_by_creator ON statement_imports (created_by) WHERE created_by IS NOT NULL;
CREATE INDEX statement_imports_by_undoer ON statement_imports (undone_by) WHERE undone_by IS NOT NULL;

-- Days are held as their midnight in UTC. A merchant's closed periods never overlap.
CREATE TABLE closed_periods (
    merchant_id bigint NOT NULL REFERENCES merchants,
    first_day   timestamptz NOT NULL,
    last_day    timestamptz NOT NULL,
    closed_at   timestamptz NOT NULL,
    closed_by   bigint REFERENCES users,
    verdict     jsonb NOT NULL,
    PRIMARY KEY (merchant_id, first_day)
);
CREATE INDEX closed_periods_by_closer ON closed_periods (closed_by) WHERE closed_by IS NOT NULL;

-- +goose StatementBegin
CREATE FUNCTION on_removed_upload() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    PERFORM enqueue_job('remove_upload', OLD.id);
    RETURN NULL;
END $$;

CREATE OR REPLACE FUNCTION enqueue_lost_jobs() RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    PERFORM enqueue_sweep(s) FROM sweeps s WHERE NOT EXISTS (SELECT FROM unfinished_jobs() WHERE (kind, row_id) = ('sweep_' || lower(s.target), s.id));
    PERFORM enqueue_job('erase_account', e.user_id) FROM erasures e WHERE NOT EXISTS (SELECT FROM unfinished_jobs() WHERE (kind, row_id) = ('erase_account', e.user_id));
    PERFORM enqueue_job('export_account', e.id) FROM account_exports e
    WHERE e.status = 'RUNNING' AND NOT EXISTS (SELECT FROM unfinished_jobs() WHERE (kind, row_id) = ('export_account', e.id));
    PERFORM enqueue_job('import_statements', i.merchant_id) FROM statement_imports i
    WHERE i.status = 'RUNNING' AND NOT EXISTS (SELECT FROM unfinished_jobs() WHERE (kind, row_id) = ('import_statements', i.merchant_id)) GROUP BY i.merchant_id;
END $$;
-- +goose StatementEnd

CREATE TRIGGER enqueue AFTER DELETE ON uploads FOR EACH ROW EXECUTE FUNCTION on_removed_upload();
