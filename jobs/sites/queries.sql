-- name: Imported :many
SELECT digest, id, terms FROM imported_records WHERE digest = ANY ((SELECT @digests::uuid[])::uuid[]);

-- name: NoteImported :exec
INSERT INTO imported_records (digest, id, terms, person_id, other_id)
SELECT unnest(@digests::uuid[]), unnest(@ids::bigint[]), unnest(@terms::bigint[]), nullif(unnest(@people::bigint[]), 0), nullif(unnest(@others::bigint[]), 0);
