-- name: Pins :many
SELECT user_id, post_id FROM pins WHERE user_id = ANY (@users::bigint[]);

-- name: PostGroups :many
-- Counts each person's posts in groups that the rule treats alike for this viewer, and names one post of each.
SELECT person.id::bigint AS author_id, x.posts::integer AS posts, x.example::bigint AS example
FROM (SELECT unnest(@authors::bigint[]) AS id) person, LATERAL (
    SELECT count(*) AS posts, min(t.id) AS example FROM posts t
    WHERE t.author_id = person.id AND t.status = 'PUBLISHED' AND t.root_id IS NULL AND t.visibility <> 'COMMUNITY'
    GROUP BY t.visibility, t.private_at > coalesce((SELECT f.accepted_at FROM follows f WHERE f.follower_id = @viewer AND f.followee_id = person.id), 'infinity')
) x;
