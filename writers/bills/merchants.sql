-- name: InsertMerchant :one
-- It returns no row if the random id is taken.
INSERT INTO merchants (id, name, time_zone) VALUES (coalesce(sqlc.narg(chosen_id)::bigint, random_id(39)), @name, @time_zone)
ON CONFLICT DO NOTHING RETURNING id, version;

-- name: LockMerchant :one
-- Every change to the members takes this lock, so that two owners cannot both leave.
UPDATE merchants SET version = version + 1 WHERE id = @id RETURNING version;

-- name: MemberRole :one
SELECT role FROM merchant_members WHERE merchant_id = @merchant_id AND user_id = @user_id;

-- name: HasOwner :one
SELECT EXISTS (SELECT FROM merchant_members WHERE merchant_id = @merchant_id AND role = 'OWNER');

-- name: LockAgainstDeletion :exec
SELECT FROM users WHERE id = @id FOR KEY SHARE;

-- name: SetMember :exec
INSERT INTO merchant_members (merchant_id, user_id, role) VALUES (@merchant_id, @user_id, @role)
ON CONFLICT (merchant_id, user_id) DO UPDATE SET role = excluded.role;

-- name: RemoveMember :exec
DELETE FROM merchant_members WHERE merchant_id = @merchant_id AND user_id = @user_id;

-- name: Zones :many
SELECT id, time_zone FROM merchants WHERE id = ANY (@ids::bigint[]);

-- name: MerchantsOf :many
SELECT merchant_id FROM merchant_members WHERE user_id = @user_id ORDER BY merchant_id;

-- name: HasMembers :one
SELECT EXISTS (SELECT FROM merchant_members WHERE merchant_id = @merchant_id);

-- name: OverlappingPeriod :one
SELECT first_day, last_day FROM closed_periods WHERE merchant_id = @merchant_id AND first_day <= @last_day AND last_day >= @first_day LIMIT 1;

-- name: ClosePeriod :exec
INSERT INTO closed_periods (merchant_id, first_day, last_day, closed_at, closed_by, verdict) VALUES (@merchant_id, @first_day, @last_day, @closed_at, @closed_by, @verdict);

-- name: LockPeriods :exec
SELECT FROM merchants WHERE id = @id FOR NO KEY UPDATE;

-- name: MerchantsAfter :many
SELECT id, time_zone FROM merchants WHERE id > @after ORDER BY id LIMIT 1000;
