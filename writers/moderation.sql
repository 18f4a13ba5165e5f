-- name: ProfileOf :one
SELECT coalesce((SELECT id FROM users WHERE subject = @subject::text FOR KEY SHARE), 0)::bigint;

-- name: LockSanction :one
SELECT a.* FROM sanctions s JOIN moderation_actions a ON a.id = s.action_id
WHERE s.subject = @subject AND s.kind = @kind AND s.community_id = @community_id FOR UPDATE OF s;

-- name: IsInForce :one
SELECT EXISTS (SELECT FROM sanctions WHERE action_id = @id FOR UPDATE);

-- name: LockSubjects :exec
-- Whoever acts on a subject or reports it locks it first, and only then its sanction or its report.
SELECT (SELECT 1 FROM communities c WHERE c.id = @community_id FOR NO KEY UPDATE), (SELECT 1 FROM posts p WHERE p.id = @post_id FOR NO KEY UPDATE),
    (SELECT 1 FROM users u WHERE u.id = @user_id FOR NO KEY UPDATE);

-- name: LockToModerate :one
-- An abandoned community counts, since its posts can still be read.
SELECT * FROM communities WHERE id = @id AND NOT is_deleted FOR NO KEY UPDATE;

-- name: HasPostedIn :one
SELECT EXISTS (SELECT FROM posts WHERE author_id = @author_id AND community_id = @community_id::bigint AND published_at IS NOT NULL);

-- name: Action :one
SELECT * FROM moderation_actions WHERE id = @id;

-- name: LogAction :one
-- Nothing is written about an account that is being erased. The lock makes its deletion wait.
INSERT INTO moderation_actions (kind, subject, user_id, community_id, authority, moderator_id, admin_subject, ends_at, is_quiet, reason)
VALUES (@kind, @subject, @user_id, @community_id, @authority, @moderator_id, @admin_subject, @ends_at, @is_quiet,
    CASE WHEN (SELECT u.status FROM users u WHERE u.id = @user_id FOR KEY SHARE) IS DISTINCT FROM 'DELETED' THEN sqlc.narg(reason)::text END)
RETURNING id;

-- name: PutInForce :exec
INSERT INTO sanctions SELECT a.id, a.kind, a.subject, a.user_id, a.community_id, a.ends_at, a.occurred_at FROM moderation_actions a WHERE a.id = @id;

-- name: EndSanction :exec
DELETE FROM sanctions WHERE action_id = @action_id;

-- name: DueSanctions :many
SELECT action_id FROM sanctions WHERE ends_at <= now() ORDER BY ends_at LIMIT 100;

-- name: OpenReport :one
-- The update locks an item that is already open, so that it cannot be resolved meanwhile.
INSERT INTO reports (subject, accused_id, community_id) VALUES (@subject, @accused_id, @community_id)
ON CONFLICT (subject) WHERE is_open DO UPDATE SET subject = excluded.subject
RETURNING id;

-- name: AddFiling :exec
-- As in LogAction, the evidence of an account that is being erased is left out.
INSERT INTO report_filings (report_id, reporter_id, version, reason, comment, evidence)
VALUES (@report_id, @reporter_id, @version, @reason, @comment,
    (SELECT nullif(@evidence::text, '') FROM users u WHERE u.id = @accused_id AND u.status <> 'DELETED' FOR KEY SHARE))
ON CONFLICT (report_id, reporter_id, version) DO UPDATE SET reason = excluded.reason, comment = coalesce(excluded.comment, report_filings.comment);

-- name: WasReported :one
SELECT EXISTS (SELECT FROM reports WHERE subject = @subject);

-- name: Report :one
SELECT * FROM reports WHERE id = @id;

-- name: WasScreened :one
SELECT EXISTS (SELECT FROM report_filings WHERE report_id = @report_id AND reporter_id = 0);

-- name: LockReport :one
SELECT * FROM reports WHERE id = @id FOR NO KEY UPDATE;

-- name: CloseReport :many
UPDATE reports SET is_open = false, outcome = @outcome, resolved_at = clock_timestamp()
WHERE subject = @subject AND is_open AND accused_id IS DISTINCT FROM nullif(@judge::bigint, 0) RETURNING id;

-- name: PostToReport :one
-- The lock keeps the text and the verdict on it together.
SELECT * FROM posts WHERE id = @id FOR SHARE;

-- name: ProfileToReport :one
SELECT version, concat_ws(E'\n', '@' || handle, display_name, nullif(bio, ''), avatar_url, attributes)::text AS evidence FROM users WHERE id = @id AND status = 'ACTIVE';

-- name: BlocksAround :many
SELECT b.created_at, b.blocker_followed AS ended_follow FROM blocks b WHERE b.blocker_id = @viewer AND b.blocked_id = @other
UNION ALL SELECT b.created_at, b.blocked_followed FROM blocks b WHERE b.blocker_id = @other AND b.blocked_id = @viewer;

-- name: Terms :many
SELECT * FROM screened_terms ORDER BY folded;

-- name: SetTerm :exec
INSERT INTO screened_terms (folded, phrase, action) VALUES (@folded, @phrase, @action)
ON CONFLICT (folded) DO UPDATE SET phrase = excluded.phrase, action = excluded.action;

-- name: DeleteTerm :exec
DELETE FROM screened_terms WHERE folded = @folded;
