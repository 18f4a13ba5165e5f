-- name: Record :one
-- A name without a row has never been checked.
SELECT coalesce(c.era, '')::text AS era, coalesce(c.through, 'epoch')::timestamptz AS through, coalesce(c.began_at, 'epoch')::timestamptz AS began_at,
    current_era()::text AS current_era
FROM (SELECT 1) one LEFT JOIN restore_checks c ON c.name = @name::text;

-- name: Start :exec
INSERT INTO restore_checks (name, era, through, began_at) VALUES (@name, current_era(), @through, 'epoch') ON CONFLICT (name) DO NOTHING;

-- name: Doubt :exec
INSERT INTO restore_checks (name, era, through, began_at) VALUES (@name, '', 'epoch', @began_at)
ON CONFLICT (name) DO UPDATE SET began_at = excluded.began_at,
    era = CASE WHEN restore_checks.era = current_era() THEN '' ELSE restore_checks.era END;

-- name: Confirm :exec
-- It does nothing if another era has begun meanwhile.
UPDATE restore_checks SET era = @era, through = @through WHERE name = @name AND current_era() = @era::text;

-- name: Advance :exec
UPDATE restore_checks SET through = greatest(through, @through) WHERE name = @name AND era = current_era();
