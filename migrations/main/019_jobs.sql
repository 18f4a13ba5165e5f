-- +goose Up

-- River decides when a sweep runs.
ALTER TABLE sweeps DROP due_at, ADD has_begun boolean NOT NULL DEFAULT false;
DROP FUNCTION IF EXISTS sweep_turn;
CREATE INDEX sweeps_by_age ON sweeps (target, created_at);

-- Queues a River job for one row, in the caller's transaction. Priority 1 goes first, and 4 last.
-- River's own insert would send a NOTIFY, which serialises commits.
CREATE FUNCTION enqueue_job(job_name text, row_id bigint, job_priority integer DEFAULT 2) RETURNS void LANGUAGE sql AS $$
    INSERT INTO river_job (kind, queue, args, priority) VALUES (job_name, job_name, jsonb_build_object('id', row_id), job_priority)
$$;

-- What a person has asked for goes before the rest.
CREATE FUNCTION enqueue_sweep(sweep sweeps) RETURNS void LANGUAGE sql AS $$
    SELECT enqueue_job('sweep_' || lower(sweep.target), sweep.id, CASE WHEN sweep.scope IN ('WITHDRAWAL', 'READ') THEN 1 ELSE 2 END)
$$;

-- +goose StatementBegin
CREATE FUNCTION on_new_sweep() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    PERFORM enqueue_sweep(NEW);
    RETURN NULL;
END $$;

CREATE FUNCTION on_new_erasure() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    PERFORM enqueue_job('erase_account', NEW.user_id);
    RETURN NULL;
END $$;
-- +goose StatementEnd

CREATE TRIGGER enqueue AFTER INSERT ON sweeps FOR EACH ROW EXECUTE FUNCTION on_new_sweep();
CREATE TRIGGER enqueue AFTER INSERT ON erasures FOR EACH ROW EXECUTE FUNCTION on_new_erasure();

CREATE FUNCTION unfinished_jobs() RETURNS TABLE (kind text, row_id bigint) LANGUAGE sql STABLE AS $$
    SELECT kind, (args ->> 'id')::bigint FROM river_job WHERE finalized_at IS NULL
$$;

-- Queues the work that has a row and no job. A restore or a failover can undo a job's last write, while River still marks the job completed.
-- +goose StatementBegin
CREATE FUNCTION enqueue_lost_jobs() RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    PERFORM enqueue_sweep(s) FROM sweeps s WHERE NOT EXISTS (SELECT FROM unfinished_jobs() WHERE (kind, row_id) = ('sweep_' || lower(s.target), s.id));
    PERFORM enqueue_job('erase_account', e.user_id) FROM erasures e WHERE NOT EXISTS (SELECT FROM unfinished_jobs() WHERE (kind, row_id) = ('erase_account', e.user_id));
END $$;
-- +goose StatementEnd

SELECT enqueue_lost_jobs();

-- It held only when each audit was next due.
DROP TABLE audits;
