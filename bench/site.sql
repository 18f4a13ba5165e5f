-- The seeded data set, for the settings bench.people and bench.posts. The rows are written directly, since the
-- writers would take an hour. The workers then backfill the projections from them, as they do after a wipe.
-- People, communities and posts are numbered from 1, so that the benchmark can name them.
SELECT setseed(0.5);
SET work_mem = '256MB';
SET max_parallel_workers_per_gather = 0;
SET session_replication_role = replica; -- which skips the checks of foreign keys

CREATE TEMP VIEW size AS SELECT current_setting('bench.people')::int AS people, current_setting('bench.posts')::int AS posts;
-- A few people write most posts, and the last 15% hardly any.
CREATE FUNCTION pg_temp.author(people int) RETURNS bigint LANGUAGE sql AS
    'SELECT 1 + floor(people * CASE WHEN random() < 0.003 THEN 0.85 + 0.15 * random() ELSE 0.85 * random() ^ 3 END)';
CREATE FUNCTION pg_temp.anyone(people int) RETURNS bigint LANGUAGE sql AS 'SELECT 1 + floor(people * random())';
CREATE FUNCTION pg_temp.recent_post(posts int) RETURNS bigint LANGUAGE sql AS 'SELECT posts - floor(posts * random() ^ 2)';

-- Half of all people follow 100 accounts, and a fifth of those read their feed.
CREATE TABLE bench_viewers AS
SELECT kind, person::bigint, follows, kind <> '100' OR person > people * 0.65 AS reads
FROM size, (VALUES ('100', 100, 0.25, 0.75), ('1,000', 1000, 0.75, 0.765), ('5,000', 5000, 0.765, 0.77), ('1,000 quiet', 1000, 0.77, 0.78))
    AS kinds (kind, follows, low, high), generate_series((people * low)::int + 1, (people * high)::int) person;

INSERT INTO users (id, subject, handle, display_name, bio, avatar_url, is_private, status)
SELECT n, 'person' || n, 'person' || n, 'Person ' || n, '', 'https://example.com/avatars/' || md5(n::text) || '.jpg', n % 20 = 19,
    CASE WHEN n % 200 = 50 AND n < people / 4 THEN 'SUSPENDED' ELSE 'ACTIVE' END::user_status
FROM size, generate_series(1, people) n;

-- Followees lean toward those who write much. The quiet viewers follow only those who hardly do. One follow in 100 is still a request.
INSERT INTO follows (follower_id, followee_id, accepted_at)
SELECT person, followee, CASE WHEN random() > 0.01 THEN now() - interval '40 days' - random() * interval '100 days' END FROM (
    SELECT person, followee FROM size, bench_viewers, LATERAL (
        SELECT DISTINCT 1 + floor(people * random() ^ 1.5) AS followee FROM generate_series(1, follows)) f
    WHERE kind = '100'
    UNION ALL
    SELECT person, followee FROM size, bench_viewers, LATERAL (
        SELECT followee FROM generate_series(CASE WHEN kind LIKE '%quiet' THEN (people * 0.85)::int + 1 ELSE 1 END, people) followee
        ORDER BY -ln(1 - random()) * cbrt(followee) LIMIT least(follows, people / 2)) f
    WHERE kind <> '100'
    ORDER BY 1, 2
) chosen WHERE person <> followee;

INSERT INTO blocks (blocker_id, blocked_id)
SELECT * FROM (SELECT DISTINCT pg_temp.anyone(people) a, pg_temp.anyone(people) b FROM size, generate_series(1, 2 * people)) pairs
WHERE a <> b AND NOT EXISTS (SELECT FROM follows WHERE (follower_id, followee_id) IN ((a, b), (b, a)));
INSERT INTO mutes (muter_id, muted_id)
SELECT * FROM (SELECT DISTINCT pg_temp.anyone(people) a, pg_temp.anyone(people) b FROM size, generate_series(1, 2 * people)) pairs WHERE a <> b;

UPDATE users SET following_count = n FROM (SELECT follower_id, count(accepted_at) n FROM follows GROUP BY 1) f WHERE id = follower_id;
UPDATE users SET follower_count = n FROM (SELECT followee_id, count(accepted_at) n FROM follows GROUP BY 1) f WHERE id = followee_id;

-- Each person is in one community of 100, and posts only there.
INSERT INTO communities (id, slug, name, description, is_private, member_count)
SELECT n, 'club' || n, 'Club ' || n, '', n % 5 = 0, 100 FROM size, generate_series(1, people / 100) n;
INSERT INTO community_members (community_id, user_id, joined_at)
SELECT 1 + id % (people / 100), id, now() - interval '40 days' - random() * interval '100 days' FROM size, users;

-- Thirty days of posts. Every tenth is a reply to one of the hundred before it.
INSERT INTO posts (id, author_id, status, trashed_at, visibility, community_id, parent_id, root_id, ancestor_ids, text, media, mentions, hashtags, published_at)
SELECT n, author, CASE WHEN n % 33 = 0 THEN 'TRASHED' ELSE 'PUBLISHED' END::post_status, CASE WHEN n % 33 = 0 THEN now() END,
    CASE WHEN parent IS NOT NULL OR luck < 0.85 THEN 'PUBLIC' WHEN luck < 0.97 THEN 'FOLLOWERS' ELSE 'COMMUNITY' END::visibility,
    CASE WHEN parent IS NULL AND luck >= 0.97 THEN 1 + author % (people / 100) END, parent, parent, array_remove(ARRAY[parent], NULL),
    'word' || n % 100 || ' 数据库设计 ' || (SELECT string_agg('w' || floor(20000 * random() ^ 3), ' ') FROM generate_series(1, 25 + n % 15)) || ' #topic' || n % 50,
    CASE WHEN n % 10 < 3 THEN (SELECT jsonb_agg(jsonb_build_object('kind', 'IMAGE', 'url', 'https://example.com/' || md5(n || '-' || i) || '.jpg'))
        FROM generate_series(1, 1 + n % 3) i) ELSE '[]' END,
    '[]', ARRAY['topic' || n % 50], now() - (posts + 1 - n) * (interval '30 days' / posts)
FROM (
    SELECT *, pg_temp.author(people) AS author, CASE WHEN n % 100 = 1 THEN 0 ELSE random() END AS luck,
        CASE WHEN n % 10 = 0 THEN (n - 1) / 100 * 100 + 1 END::bigint AS parent
    FROM size, generate_series(1, posts) n
) drawn;
-- What was written in a private community, or under a private account's post, keeps that audience.
UPDATE posts p SET private_at = p.published_at FROM communities c WHERE c.id = p.community_id AND c.is_private;
UPDATE posts p SET private_at = p.published_at, written_for = 'FOLLOWERS'
FROM posts root JOIN users host ON host.id = root.author_id WHERE root.id = p.root_id AND host.is_private;

INSERT INTO likes (user_id, post_id, created_at)
SELECT person, post, published_at + (now() - published_at) * random() / 10
FROM (SELECT DISTINCT pg_temp.anyone(people) person, pg_temp.recent_post(posts) post FROM size, generate_series(1, posts)) drawn JOIN posts ON id = post;
INSERT INTO reposts (user_id, post_id, created_at)
SELECT person, post, published_at + (now() - published_at) * random() / 100
FROM (SELECT DISTINCT pg_temp.author(people) person, 1 + floor(posts * random()) post FROM size, generate_series(1, posts / 20)) drawn JOIN posts ON id = post
WHERE root_id IS NULL AND visibility = 'PUBLIC';
INSERT INTO post_counts
SELECT post_id, count_slot(user_id), sum(liked), sum(replied), sum(reposted) FROM (
    SELECT post_id, user_id, 1, 0, 0 FROM likes
    UNION ALL SELECT parent_id, author_id, 0, 1, 0 FROM posts WHERE parent_id IS NOT NULL AND status = 'PUBLISHED'
    UNION ALL SELECT post_id, user_id, 0, 0, 1 FROM reposts
) acts (post_id, user_id, liked, replied, reposted) GROUP BY 1, 2 ORDER BY 1, 2;

-- Each reader has 25 posts as favorites, in the history, and as notifications. Those are of replies, which stay unread while the post is visible.
CREATE TEMP TABLE kept AS
SELECT person, post, row_number() OVER (PARTITION BY person ORDER BY post) AS n, published_at, author_id
FROM (SELECT DISTINCT person, pg_temp.recent_post(posts) post FROM size, bench_viewers, generate_series(1, 25) WHERE reads) drawn JOIN posts ON id = post;
INSERT INTO favorites (user_id, post_id, revision, saved_at, published_at) SELECT person, post, n, published_at, published_at FROM kept;
INSERT INTO visits (user_id, post_id, viewed_at) SELECT person, post, published_at FROM kept;
INSERT INTO notifications (recipient_id, kind, target_id, revision, arrived_revision, occurred_at, actor_count, latest_actor_ids)
SELECT person, 'REPLY', post, n, n, published_at, 1, ARRAY[author_id] FROM kept;
INSERT INTO notification_causes (recipient_id, actor_id, kind, target_id, occasion, occurred_at, notification_id, revision)
SELECT recipient_id, latest_actor_ids[1], kind, target_id, 0, occurred_at, id, revision FROM notifications;
INSERT INTO favorite_lists (user_id, revision) SELECT id, count(person) FROM users LEFT JOIN kept ON person = id GROUP BY id;
INSERT INTO inboxes (user_id, revision, unread) SELECT user_id, revision, revision FROM favorite_lists;
