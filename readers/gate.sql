-- name: ViewerID :one
SELECT id FROM users WHERE subject = @subject::text;

-- name: UserIDsByHandle :many
SELECT id, lower(handle)::text AS handle FROM users WHERE lower(handle) = ANY (@handles::text[]) AND status <> 'DELETED';

-- name: GateUsers :many
SELECT id::bigint, hidden_by::text, version::bigint, follower_count::integer, following_count::integer,
    follow_state::text, follows_viewer::boolean, blocked::boolean, muted::boolean
FROM gate_users(@viewer::bigint, @ids::bigint[]);

-- name: GatePosts :many
SELECT id::bigint, hidden_by::text, version::bigint, like_count::integer, liked::boolean, favorited::boolean,
    author_id::bigint, author_version::bigint, author_follower_count::integer, author_following_count::integer,
    author_follow_state::text, author_follows_viewer::boolean, author_muted::boolean
FROM gate_posts(@viewer::bigint, @ids::bigint[]);
