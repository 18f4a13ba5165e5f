-- name: InsertImport :one
INSERT INTO statement_imports (merchant_id, created_by, upload_ids, file_names, request) VALUES (@merchant_id, @created_by, @upload_ids, @file_names, @request) RETURNING id;

-- name: Enqueue :exec
SELECT enqueue_job('import_statements', @merchant_id::bigint);

-- name: CountRunning :one
SELECT count(*) FROM statement_imports WHERE merchant_id = @merchant_id AND status = 'RUNNING';

-- name: HoldUploads :many
-- They stay for a day from now, in case the import has to wait.
UPDATE uploads SET expires_at = now() + interval '1 day' WHERE id = ANY (@ids::bigint[]) AND user_id = @user_id AND expires_at > now() RETURNING id, name, status, kind;

-- name: NextImport :one
SELECT * FROM statement_imports WHERE merchant_id = @merchant_id AND status = 'RUNNING' ORDER BY queued_at, id LIMIT 1;

-- name: LockImport :one
SELECT * FROM statement_imports WHERE id = @id FOR NO KEY UPDATE;

-- name: SaveReport :execrows
-- A worker that only seemed dead changes nothing once another has finished its work.
UPDATE statement_imports SET report = @report, status = @status, finished_at = CASE WHEN @status <> 'RUNNING' THEN coalesce(finished_at, now()) ELSE finished_at END
WHERE id = @id AND status = 'RUNNING' AND (undone_at IS NOT NULL) = @is_undo::boolean;

-- name: BeginUndo :exec
UPDATE statement_imports SET status = 'RUNNING', queued_at = now(), undone_at = now(), undone_by = @undone_by WHERE id = @id;
