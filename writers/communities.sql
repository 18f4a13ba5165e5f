-- name: InsertCommunity :one
INSERT INTO communities (slug, name, description, is_private) VALUES (@slug, @name, @description, @is_private) RETURNING *;

-- name: LockCommunity :one
-- Every change to a community or its members takes this lock, so that two owners cannot both leave.
SELECT * FROM communities WHERE id = @id AND NOT is_closed FOR NO KEY UPDATE;

-- name: UpdateCommunity :exec
UPDATE communities SET name = @name, description = @description, is_private = @is_private WHERE id = @id;

-- name: ReviseCommunity :one
UPDATE communities SET version = version + 1, member_count = member_count + @new_members WHERE id = @id RETURNING version;

-- name: Membership :one
SELECT role, (joined_at IS NOT NULL)::boolean AS joined FROM community_members WHERE community_id = @community_id AND user_id = @user_id;

-- name: RequestToJoin :exec
INSERT INTO community_members (community_id, user_id) VALUES (@community_id, @user_id);

-- name: SetMember :exec
INSERT INTO community_members (community_id, user_id, role, joined_at) VALUES (@community_id, @user_id, @role, clock_timestamp())
ON CONFLICT (user_id, community_id) DO UPDATE
SET role = excluded.role, joined_at = coalesce(community_members.joined_at, excluded.joined_at),
    admitted_by = CASE WHEN community_members.joined_at IS NULL THEN @by::bigint ELSE community_members.admitted_by END;

-- name: DeleteMember :exec
DELETE FROM community_members WHERE community_id = @community_id AND user_id = @user_id;

-- name: CommunityHasOwner :one
SELECT EXISTS (SELECT FROM community_members WHERE community_id = @community_id AND role <> 'MEMBER' AND role = 'OWNER');

-- name: CommunitiesOf :many
SELECT community_id FROM community_members WHERE user_id = @user_id ORDER BY community_id;

-- name: Heir :one
-- The longest-serving moderator, or else member. One who is suspended comes last.
SELECT m.user_id FROM community_members m JOIN users u ON u.id = m.user_id
WHERE m.community_id = @community_id AND m.joined_at IS NOT NULL
ORDER BY u.status, m.role, m.joined_at LIMIT 1;

-- name: CloseCommunity :exec
WITH requests AS (DELETE FROM community_members WHERE community_id = @id)
UPDATE communities SET is_closed = true, slug = '', name = '', description = '' WHERE communities.id = @id;
