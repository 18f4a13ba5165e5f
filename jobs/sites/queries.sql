-- name: Imported :many
SELECT digest, id, terms FROM imported_records WHERE digest = ANY ((SELECT @digests::uuid[])::uuid[]);

-- name: NoteImported :exec
INSERT INTO imported_records (digest, id, terms, person_id, other_id)
SELECT unnest(@digests::uuid[]), unnest(@ids::bigint[]), unnest(@terms::bigint[]), nullif(unnest(@people::bigint[]), 0), nullif(unnest(@others::bigint[]), 0);

-- name: AbovePosts :many
-- The ids that each post depends on: its author, its community, the posts above it, and its thread's host.
SELECT p.id, array_remove(p.ancestor_ids || ARRAY[p.root_id, p.community_id, p.author_id, (SELECT root.author_id FROM posts root WHERE root.id = p.root_id)], NULL)::bigint[] AS above
FROM posts p WHERE p.id = ANY ((SELECT @ids::bigint[])::bigint[]);
