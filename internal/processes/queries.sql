-- name: Renew :exec
WITH gone AS (DELETE FROM processes WHERE id IN (SELECT id FROM processes WHERE id <> @id AND seen_at < now() - interval '1 hour' FOR UPDATE SKIP LOCKED))
INSERT INTO processes (id, name, databases, load) VALUES (@id, @name, @databases, @load)
ON CONFLICT (id) DO UPDATE SET load = excluded.load, seen_at = now();

-- name: Leave :exec
DELETE FROM processes WHERE id = @id;

-- name: Running :many
SELECT name, databases, load FROM processes WHERE seen_at > now() - make_interval(secs => sqlc.arg(seconds)::float8) ORDER BY name, id;
