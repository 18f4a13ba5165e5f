-- name: InsertCommunity :one
INSERT INTO communities (id, slug, name, description, is_private)
VALUES (coalesce((SELECT sqlc.narg(chosen_id)::bigint EXCEPT SELECT taken.id FROM communities taken WHERE taken.id = sqlc.narg(chosen_id)), random_id()),
    @slug, @name, @description, @is_private)
RETURNING *;

-- name: LockCommunity :one
-- Every change to a community or its members takes this lock, so that two owners cannot both leave.
SELECT * FROM communities WHERE id = @id AND NOT is_closed FOR NO KEY UPDATE;

-- name: UpdateCommunity :exec
UPDATE communities SET name = @name, description = @description, is_private = @is_private WHERE id = @id;

-- name: RecordOpening :exec
INSERT INTO community_openings (community_id, user_id) VALUES (@community_id, @user_id)
ON CONFLICT (community_id, user_id) DO UPDATE SET opened_at = excluded.opened_at;

-- name: ReviseCommunity :one
UPDATE communities SET version = version + 1, member_count = member_count + @new_members WHERE id = @id RETURNING version;

-- name: Membership :one
SELECT m.role, (m.joined_at IS NOT NULL)::boolean AS joined, (SELECT c.is_closed OR c.is_taken_down FROM communities c WHERE c.id = m.community_id)::boolean AS is_gone
FROM community_members m WHERE m.community_id = @community_id AND m.user_id = @user_id;

-- name: RequestToJoin :exec
INSERT INTO community_members (community_id, user_id) VALUES (@community_id, @user_id);

-- name: SetMember :exec
INSERT INTO community_members (community_id, user_id, role, joined_at, admitted_by)
VALUES (@community_id, @user_id, @role, clock_timestamp(), nullif(@by::bigint, @user_id::bigint))
ON CONFLICT (user_id, community_id) DO UPDATE
SET role = excluded.role, joined_at = coalesce(community_members.joined_at, excluded.joined_at),
    admitted_by = CASE WHEN community_members.joined_at IS NULL THEN @by::bigint ELSE community_members.admitted_by END;

-- name: DeleteMember :exec
DELETE FROM community_members WHERE community_id = @community_id AND user_id = @user_id;

-- name: CommunityHasOwner :one
SELECT EXISTS (SELECT FROM community_members WHERE community_id = @community_id AND role <> 'MEMBER' AND role = 'OWNER');

-- name: CommunitiesOf :many
SELECT community_id FROM community_members WHERE user_id = @user_id ORDER BY community_id;

-- name: Successor :one
-- The longest-serving moderator, or else member. One who is suspended comes last. Each branch stops at its first row, however many members there are.
SELECT successor.user_id FROM (
    (SELECT m.user_id, 1 AS rank FROM community_members m
    WHERE m.community_id = @community_id AND m.role <> 'MEMBER' AND (SELECT status FROM users WHERE id = m.user_id) = 'ACTIVE' ORDER BY m.joined_at LIMIT 1)
    UNION ALL
    (SELECT m.user_id, 2 FROM community_members m
    WHERE m.community_id = @community_id AND m.joined_at IS NOT NULL AND (SELECT status FROM users WHERE id = m.user_id) = 'ACTIVE' ORDER BY m.joined_at LIMIT 1)
    UNION ALL
    (SELECT m.user_id, 3 FROM community_members m WHERE m.community_id = @community_id AND m.joined_at IS NOT NULL ORDER BY m.joined_at LIMIT 1)
) successor ORDER BY successor.rank LIMIT 1;

-- name: CloseCommunity :exec
-- Its members, requests, invitations and bans are left to expire, since there may be any number.
UPDATE communities SET is_closed = true, is_deleted = @is_deleted, slug = '', name = '', description = '' WHERE id = @id;

-- name: SetCommunityTakenDown :exec
UPDATE communities SET is_taken_down = @is_taken_down WHERE id = @id;

-- name: FirstOwner :one
-- It is 0 for an abandoned community.
SELECT coalesce((SELECT user_id FROM community_members WHERE community_id = @community_id AND role <> 'MEMBER' AND role = 'OWNER' ORDER BY joined_at LIMIT 1), 0)::bigint;

-- name: LockPerson :one
-- It makes their account's deletion wait, so that the erasure misses nothing.
SELECT id FROM users WHERE id = @id AND status <> 'DELETED' FOR KEY SHARE;

-- name: Invite :execrows
INSERT INTO community_invitations (community_id, user_id, invited_by) VALUES (@community_id, @user_id, @invited_by) ON CONFLICT DO NOTHING;

-- name: EndInvitation :many
DELETE FROM community_invitations WHERE community_id = @community_id AND user_id = @user_id RETURNING invited_by;

-- name: EndInvitationsBy :many
DELETE FROM community_invitations WHERE community_id = @community_id AND invited_by = @invited_by RETURNING user_id;
