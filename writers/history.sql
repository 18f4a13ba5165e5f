-- name: RecordVisit :exec
INSERT INTO visits (user_id, post_id) VALUES (@user_id, @post_id)
ON CONFLICT (user_id, post_id) DO UPDATE SET viewed_at = excluded.viewed_at;

-- name: DeleteVisits :execrows
DELETE FROM visits WHERE user_id = @user_id AND post_id = ANY (@post_ids::bigint[]);

-- name: DeleteAllVisits :execrows
DELETE FROM visits WHERE user_id = @user_id;
