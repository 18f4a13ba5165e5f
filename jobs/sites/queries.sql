-- name: Imported :many
SELECT digest, id FROM imported_records WHERE digest = ANY ((SELECT @digests::uuid[])::uuid[]);

-- name: NoteImported :exec
INSERT INTO imported_records (digest, id) SELECT unnest(@digests::uuid[]), unnest(@ids::bigint[]);
