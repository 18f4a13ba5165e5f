-- name: Memberships :many
SELECT m.id, m.name, m.time_zone, member.role, u.status <> 'ACTIVE' AS suspended
FROM merchant_members member JOIN merchants m ON m.id = member.merchant_id JOIN users u ON u.id = member.user_id
WHERE member.user_id = @viewer AND member.merchant_id = ANY (@ids::bigint[]);

-- name: MerchantsOf :many
SELECT merchant_id FROM merchant_members WHERE user_id = @viewer AND merchant_id > @after ORDER BY merchant_id LIMIT @most;

-- name: Members :many
SELECT user_id, role FROM merchant_members WHERE merchant_id = @merchant_id AND user_id > @after ORDER BY user_id LIMIT @most;
