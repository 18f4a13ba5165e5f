-- name: Generations :many
SELECT * FROM generations WHERE state <> 'DROPPED' ORDER BY number;

-- name: RecordFirst :exec
INSERT INTO generations (projection, number, shape, state) SELECT unnest(@projections::text[]), 1, unnest(@shapes::integer[]), 'ACTIVE'
ON CONFLICT DO NOTHING;

-- name: NextGeneration :one
SELECT (max(number) + 1)::integer FROM generations WHERE projection = @projection;

-- name: BeginGeneration :exec
INSERT INTO generations (projection, number, shape, state) VALUES (@projection, @number, @shape, 'BUILDING');

-- name: Checkpoint :exec
UPDATE generations SET checkpoint = @checkpoint, filled = @filled WHERE projection = @projection AND number = @number;

-- name: AuditCheckpoint :many
SELECT audited_through, audits FROM generations WHERE projection = @projection AND number = @number;

-- name: AdvanceAudit :exec
UPDATE generations SET audited_through = @audited_through, audits = @audits WHERE projection = @projection AND number = @number;

-- name: Activate :execrows
-- One statement, so that no process ever sees two active generations, or none.
UPDATE generations t SET state = CASE WHEN t.number = @number THEN 'ACTIVE' WHEN t.state = 'ACTIVE' THEN 'PREVIOUS' ELSE 'RETIRED' END
WHERE t.projection = @projection AND (t.number = @number OR t.state IN ('ACTIVE', 'PREVIOUS'))
    AND EXISTS (SELECT FROM generations g WHERE g.projection = @projection AND g.number = @number AND g.state IN ('BUILDING', 'PREVIOUS') FOR UPDATE);

-- name: Reshape :exec
UPDATE generations SET shape = @shape WHERE projection = @projection;

-- name: Retire :exec
UPDATE generations SET state = 'RETIRED' WHERE projection = @projection AND state = ANY (@states::text[]);

-- name: ForgetGeneration :exec
WITH dropped AS (UPDATE generations SET state = 'DROPPED' WHERE projection = @projection AND number = @number)
DELETE FROM repairs WHERE table_name = @table_name;

-- name: Enqueue :exec
INSERT INTO repairs (table_name, doc_id, route) SELECT @table_name::text, unnest(@ids::text[]), unnest(@routes::text[]);

-- name: ClaimRepairs :many
UPDATE repairs SET due_at = now() + make_interval(secs => @retry_seconds)
WHERE id = ANY (ARRAY(
    SELECT r.id FROM repairs r WHERE r.table_name = @table_name AND r.due_at <= now() ORDER BY r.due_at LIMIT @most FOR UPDATE SKIP LOCKED
))
RETURNING id, doc_id, route;

-- name: EndRepairs :exec
DELETE FROM repairs WHERE id = ANY (@ids::bigint[]);

-- name: CountRepairs :many
SELECT table_name, count(*)::integer AS documents FROM repairs GROUP BY table_name;
