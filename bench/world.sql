-- Two people to compare: small (user 1) has 500 of everything, and large (user 2) has 50,000.
-- The rows are written directly, since the writers would take many minutes, and the
-- projections are then backfilled from them as they are after a wipe.
-- People, communities and posts are numbered from 1, so that the benchmark can name them.
SELECT setseed(0.5);
INSERT INTO users (id, subject, handle, display_name, bio, is_private)
SELECT n, handle, handle, 'Person ' || n, '', false FROM generate_series(1, 50002) n, coalesce((ARRAY['small', 'large'])[n], 'person' || n) handle;
INSERT INTO inboxes (user_id) SELECT id FROM users;
INSERT INTO favorite_lists (user_id, revision) SELECT id, 0 FROM users;
INSERT INTO communities (id, slug, name, description, is_private, member_count) VALUES (1, 'small', 'small', '', false, 500), (2, 'large', 'large', '', false, 50000);

CREATE TEMP TABLE sizes AS SELECT * FROM (VALUES (1, 500), (2, 50000)) AS sizes (person, size);

-- 50,000 posts by 500 authors over a week, then 100 by each of the two, with replies to the last.
INSERT INTO posts (id, author_id, status, visibility, community_id, text, media, mentions, hashtags, published_at)
SELECT n, 3 + n % 500, 'PUBLISHED', CASE WHEN n % 10 = 0 THEN 'COMMUNITY' ELSE 'PUBLIC' END::visibility,
    CASE WHEN n % 100 = 0 THEN 1 WHEN n % 10 = 0 THEN 2 END,
    'word' || n % 100 || ' 数据库设计 ' || repeat(md5(n::text) || ' ', 5) || '#topic' || n % 50, '[]', '[]', ARRAY['topic' || n % 50],
    now() - (50001 - n) * interval '12 seconds'
FROM generate_series(1, 50000) n;
INSERT INTO posts (id, author_id, status, visibility, text, media, mentions, hashtags, published_at)
SELECT 50000 + n, 1 + n % 2, 'PUBLISHED', 'PUBLIC', md5(n::text), '[]', '[]', '{}', now() - (201 - n) * interval '30 minutes' FROM generate_series(1, 200) n;
INSERT INTO posts (id, author_id, status, visibility, parent_id, root_id, ancestor_ids, text, media, mentions, hashtags, published_at)
SELECT 50200 + n, 3 + n % 500, 'PUBLISHED', 'PUBLIC', 50200, 50200, '{50200}', md5(n::text), '[]', '[]', '{}', now() - n * interval '1 second'
FROM generate_series(1, 100) n;

INSERT INTO follows (follower_id, followee_id, accepted_at)
SELECT 2 + n, person, now() - n * interval '1 second' FROM sizes, generate_series(1, size) n
UNION ALL SELECT person, 2 + n, now() - n * interval '1 second' FROM sizes, generate_series(1, 100) n;
UPDATE users SET follower_count = size, following_count = 100 FROM sizes WHERE id = person;
INSERT INTO community_members (community_id, user_id, joined_at) SELECT person, 2 + n, now() - n * interval '1 second' FROM sizes, generate_series(1, size) n;

INSERT INTO likes (user_id, post_id, created_at)
SELECT DISTINCT ON (1, 2) 1 + floor(random() * 500), 50000 - floor(50000 * random() ^ 3), now() - random() * interval '2 days' FROM generate_series(1, 50000);
INSERT INTO post_counts SELECT post_id, count_slot(user_id), count(*), 0, 0 FROM likes GROUP BY 1, 2;

-- One recent post has 29,000 reposts by strangers, and one by someone whom both follow.
INSERT INTO reposts (user_id, post_id, created_at) SELECT 1000 + n, 49999, now() - interval '10 seconds' FROM generate_series(1, 29000) n;
INSERT INTO reposts (user_id, post_id) VALUES (3, 49999);
INSERT INTO post_counts AS c SELECT post_id, count_slot(user_id), 0, 0, count(*) FROM reposts GROUP BY 1, 2
ON CONFLICT (post_id, slot) DO UPDATE SET reposts = excluded.reposts;

-- Posts 50,001 and 50,002 have 500 and 50,000 of everything, and the two people as many reposts.
INSERT INTO likes (user_id, post_id, created_at) SELECT 2 + n, 50000 + person, now() - interval '9 days' - n * interval '1 second' FROM sizes, generate_series(1, size) n;
INSERT INTO reposts (user_id, post_id, created_at)
SELECT 2 + n, 50000 + person, now() - interval '9 days' - n * interval '1 second' FROM sizes, generate_series(1, size) n
UNION ALL SELECT person, n, now() - interval '9 days' - n * interval '1 second' FROM sizes, generate_series(1, size) n;
INSERT INTO posts (id, author_id, status, visibility, parent_id, root_id, ancestor_ids, quoted_id, text, media, mentions, hashtags, published_at)
SELECT 1000000 * person + 100000 * kind + n, 1000 + n % 500, 'PUBLISHED', 'PUBLIC', parent, parent, array_remove(ARRAY[parent], NULL), quoted, 'x', '[]', '[]', '{}',
    now() - interval '9 days' - n * interval '1 second'
FROM sizes, generate_series(1, size) n, LATERAL (VALUES (0, 50000 + person, NULL), (1, NULL, 50000 + person)) AS kinds (kind, parent, quoted);
INSERT INTO post_counts SELECT id, 0, 1 + id % 90, 0, 0 FROM posts WHERE parent_id IN (50001, 50002);

INSERT INTO favorites (user_id, post_id, revision, saved_at, published_at)
SELECT person, n, n, now() - n * interval '1 second', now() - n * interval '1 minute' FROM sizes, generate_series(1, size) n;
UPDATE favorite_lists SET revision = size FROM sizes WHERE user_id = person;
INSERT INTO visits (user_id, post_id, viewed_at) SELECT person, n, now() - n * interval '1 second' FROM sizes, generate_series(1, size) n;
-- A reply's notification does not lapse while the post is visible, so these stay unread.
INSERT INTO notifications (recipient_id, kind, target_id, revision, arrived_revision, occurred_at, actor_count, latest_actor_ids)
SELECT person, 'REPLY', n, n, n, now() - n * interval '1 second', 1, ARRAY[3 + n % 500] FROM sizes, generate_series(1, size) n;
INSERT INTO notification_causes (recipient_id, actor_id, kind, target_id, occasion, occurred_at, notification_id, revision)
SELECT recipient_id, latest_actor_ids[1], kind, target_id, 0, occurred_at, id, revision FROM notifications;
UPDATE inboxes SET revision = size, unread = size FROM sizes WHERE user_id = person;
ANALYZE;
