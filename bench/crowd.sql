-- A site of PEOPLE people, each with 60 follows and 10 posts of this week, and with a community for every ten of them.
INSERT INTO users (id, subject, handle, display_name, bio, is_private, follower_count)
SELECT n, 'person' || n, 'person' || n, 'Person ' || n, '', false, n % 97 FROM generate_series(1, PEOPLE) n;
INSERT INTO inboxes (user_id) SELECT id FROM users;
INSERT INTO favorite_lists (user_id, revision) SELECT id, 0 FROM users;
INSERT INTO follows (follower_id, followee_id, accepted_at) SELECT id, 1 + (id + 13 * n) % PEOPLE, now() - n * interval '1 second' FROM users, generate_series(1, 60) n;
INSERT INTO communities (id, slug, name, description, is_private, member_count) SELECT n, 'club' || n, 'Club ' || n, '', false, n % 50 FROM generate_series(1, PEOPLE / 10) n;
INSERT INTO posts (id, author_id, status, visibility, community_id, text, media, mentions, hashtags, published_at)
SELECT n, 1 + n % PEOPLE, 'PUBLISHED', CASE WHEN n % 3 = 0 THEN 'COMMUNITY' ELSE 'PUBLIC' END::visibility, CASE WHEN n % 3 = 0 THEN 1 + n % (PEOPLE / 10) END,
    md5(n::text) || ' #topic' || n % 50, '[]', '[]', ARRAY['topic' || n % 50], now() - n * interval '5 seconds'
FROM generate_series(1, 10 * PEOPLE) n;
ANALYZE;
