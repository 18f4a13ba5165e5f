-- name: Holders :many
SELECT id, lower(handle)::text AS handle FROM users WHERE lower(handle) = ANY (@handles::text[]) AND status <> 'DELETED';
