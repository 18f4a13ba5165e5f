-- name: Enqueue :exec
INSERT INTO repairs (projection, doc_id, route) SELECT @projection::text, unnest(@ids::text[]), unnest(@routes::text[]);

-- name: ClaimRepairs :many
UPDATE repairs SET due_at = now() + make_interval(secs => @retry_seconds)
WHERE id = ANY (ARRAY(
    SELECT r.id FROM repairs r WHERE r.projection = @projection AND r.due_at <= now() ORDER BY r.due_at LIMIT @most FOR UPDATE SKIP LOCKED
))
RETURNING id, doc_id, route;

-- name: EndRepairs :exec
DELETE FROM repairs WHERE id = ANY (@ids::bigint[]);

-- name: CountRepairs :one
SELECT count(*)::integer FROM repairs WHERE projection = @projection;

-- name: AuditIsDue :one
WITH first AS (
    INSERT INTO audits (projection, due_at) VALUES (@projection, now() + make_interval(secs => @first_seconds)) ON CONFLICT DO NOTHING
)
SELECT EXISTS (SELECT FROM audits a WHERE a.projection = @projection AND a.due_at <= now());

-- name: PutOffAudit :exec
UPDATE audits SET due_at = now() + make_interval(secs => @seconds) WHERE projection = @projection;
