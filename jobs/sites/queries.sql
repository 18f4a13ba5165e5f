-- name: Imported :many
SELECT digest, id FROM imported_records WHERE digest = ANY ((SELECT @digests::uuid[])::uuid[]);

-- name: NoteImported :exec
INSERT INTO imported_records (digest, id, person_id, other_id)
SELECT unnest(@digests::uuid[]), unnest(@ids::bigint[]), nullif(unnest(@people::bigint[]), 0), nullif(unnest(@others::bigint[]), 0);
