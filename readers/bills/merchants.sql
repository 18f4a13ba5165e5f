-- name: Memberships :many
SELECT m.id, m.name, m.time_zone, member.role, u.status <> 'ACTIVE' AS suspended
FROM merchant_members member JOIN merchants m ON m.id = member.merchant_id JOIN users u ON u.id = member.user_id
WHERE member.user_id = @viewer AND member.merchant_id = ANY (@ids::bigint[]);

-- name: MerchantsOf :many
SELECT merchant_id FROM merchant_members WHERE user_id = @viewer AND merchant_id > @after ORDER BY merchant_id LIMIT @most;

-- name: Members :many
SELECT s.slot::integer AS slot, m.user_id, m.role
FROM (SELECT generate_subscripts(@merchants::bigint[], 1) AS slot, unnest(@merchants::bigint[]) AS merchant, unnest(@afters::bigint[]) AS after) s,
    LATERAL (SELECT user_id, role FROM merchant_members WHERE merchant_id = s.merchant AND user_id > s.after ORDER BY user_id LIMIT @most) m
ORDER BY 1, 2;
