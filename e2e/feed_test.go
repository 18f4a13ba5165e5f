package e2e

import (
	"encoding/base64"
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/refract/refract/e2e/apptest"
)

const (
	insertPosts = `INSERT INTO posts (author_id, status, visibility, community_id, text, media, mentions, hashtags, published_at) `
	// countReposts must follow reposts that were inserted behind the API.
	countReposts = `INSERT INTO post_counts (post_id, slot, likes, replies, reposts) SELECT post_id, 0, 0, 0, count(*) FROM reposts WHERE ended_at IS NULL GROUP BY post_id
		ON CONFLICT (post_id, slot) DO UPDATE SET reposts = excluded.reposts`
)

func newPostCount(reader *apptest.Person, cursor string) int64 {
	return reader.Do(`query($since: String!) { newPostCount(since: $since) }`, V{"since": cursor}).Int()
}

// requireFeed pages through the whole feed of each reader.
func requireFeed(t *testing.T, want []string, first int, readers ...*apptest.Person) {
	t.Helper()
	for _, reader := range readers {
		require.Equal(t, want, apptest.IDs(reader.Walk(apptest.FeedQuery, "", V{"first": first})...))
	}
}

func TestFeedMergesNewPostsWithoutAWorker(t *testing.T) {
	app, ana, ben, cy := startWithAnaBenAndCy(t)
	ana.Follow(ben)
	draft := ben.Post("published last", V{"draft": true})
	older := ben.PostMany(3, "older")
	app.StopWorkers()

	newer, own := ben.Post("newer"), ana.Post("own")
	cy.Post("not followed")
	ben.Publish(draft)
	want := slices.Concat([]string{draft, own, newer}, older)
	for _, first := range []int{1, 2, 3, 6, 7} {
		pages := ana.Walk(apptest.FeedQuery, "", V{"first": first})
		require.Equal(t, want, apptest.IDs(pages...))
		require.Len(t, pages, (len(want)+first-1)/first, "hasNextPage promises a post")
		require.NotContains(t, apptest.Strings("scan.source", pages...), "OWNER")
	}
	require.Equal(t, []string{"FOLLOWED_AUTHOR", "OWN"}, apptest.Strings("edges.#.reason", ana.Do(apptest.FeedQuery, V{"first": 2})))
}

func TestPagingReachesPastSixHundredHiddenCandidates(t *testing.T) {
	app, ana, ben, cy := startWithAnaBenAndCy(t)
	ana.Follow(cy)
	older := cy.PostMany(30, "older")
	app.StopWorkers()
	app.Exec(insertPosts+`SELECT $1, 'PUBLISHED', 'FOLLOWERS', NULL, '', '[]', '[]', '{}', now() FROM generate_series(1, 600)`, ben.Number())
	app.Exec(`INSERT INTO reposts (user_id, post_id, created_at) SELECT $1, id, now() FROM posts WHERE author_id = $2`, cy.Number(), ben.Number())
	app.Exec(countReposts)

	pages := ana.Walk(apptest.FeedQuery, "", V{"first": 20})
	require.Equal(t, older, apptest.IDs(pages...))
	require.JSONEq(t, `{"source": "OWNER", "itemsReturned": 0, "scanBudgetExhausted": true, "physicalScanned": 500,
		"filteredByReason": [{"reason": "AUDIENCE", "count": 500}]}`, pages[0].Get("scan").Raw)
	sealed, err := base64.RawURLEncoding.DecodeString(pages[0].Get("pageInfo.endCursor").Str)
	require.NoError(t, err)
	require.NotContains(t, string(sealed), `"i":`, "the cursor points at a hidden post")

	plain := app.Caller("ana").Do(apptest.FeedQuery).Get("scan.[physicalScanned,filteredByReason]")
	require.JSONEq(t, `[null, null]`, plain.Raw, "only diagnostics may count what is hidden")

}

func TestAPostThatComesBackIsInTheNextPage(t *testing.T) {
	app, ana, ben := startWithAnaAndBen(t)
	app.StopWorkers()
	ana.Follow(ben)
	posts, elsewhere := ben.PostMany(3, "post"), ana.At(app.Serve())
	post, others, admin := posts[1], []string{posts[0], posts[2]}, app.Admin()
	for _, c := range []struct {
		hide, show func()
		meanwhile  []string
	}{
		{func() { ben.Delete(post) }, func() { ben.Restore(post) }, others},
		{func() { ben.Edit(post, V{"visibility": "PRIVATE"}) }, func() { ben.Edit(post, V{"visibility": "PUBLIC"}) }, others},
		{func() { admin.TakeDown(post, true) }, func() { admin.TakeDown(post, false) }, others},
		{func() { admin.Suspend(ben, true) }, func() { admin.Suspend(ben, false) }, []string{}},
	} {
		c.hide()
		requireFeed(t, c.meanwhile, 20, ana, elsewhere)
		c.show()
		requireFeed(t, posts, 20, ana, elsewhere)
	}
}

func TestALateCommitIsInTheNextPageAndCountsAsNew(t *testing.T) {
	app, ana, ben, cy := startWithAnaBenAndCy(t)
	app.StopWorkers()
	ana.Follow(ben)
	ben.Post("draft", V{"draft": true})
	cy.Post("repost")
	elsewhere := ana.At(app.Serve())
	for text, write := range map[string]string{
		"post":   insertPosts + `VALUES (%d, 'PUBLISHED', 'PUBLIC', NULL, 'post', '[]', '[]', '{}', now())`,
		"draft":  `UPDATE posts SET status = 'PUBLISHED', published_at = now(), version = 2 WHERE status = 'DRAFT' AND author_id = %d`,
		"repost": `INSERT INTO reposts (user_id, post_id, created_at) SELECT %d, id, now() FROM posts WHERE text = 'repost';` + countReposts,
	} {
		cursors := map[*apptest.Person]string{ana: "", elsewhere: ""}
		app.Holding(fmt.Sprintf(write, ben.Number()), func() {
			quick := ben.Post("quick")
			for reader := range cursors {
				first := reader.Do(apptest.FeedQuery)
				require.Equal(t, quick, apptest.IDs(first)[0])
				cursors[reader] = first.Get("pageInfo.startCursor").Str
				require.Zero(t, newPostCount(reader, cursors[reader]), text)
			}
		})
		for reader, cursor := range cursors {
			require.EqualValues(t, 1, newPostCount(reader, cursor), "the late %s counts, and the quick post does not", text)
			next := reader.Do(apptest.FeedQuery, V{"first": 2})
			require.Equal(t, []string{"quick", text}, apptest.Strings("edges.#.node.text", next))
			require.Zero(t, newPostCount(reader, next.Get("pageInfo.startCursor").Str), text)
		}
	}
}

func TestPagingGoesOnPastTheTailOfEachKindOfTimeline(t *testing.T) {
	app, author, follower, member := startWithAnaBenAndCy(t)
	app.StopWorkers()
	follower.Follow(author)
	member.Join(author.CreateCommunity("club", false))
	// Seven posts share each time, so every tail ends inside a tie.
	app.Exec(insertPosts+`SELECT $1, 'PUBLISHED', 'COMMUNITY', (SELECT id FROM communities), '', '[]', '[]', '{}', now() - n / 7 * interval '1 second'
		FROM generate_series(1, 230) n`, author.Number())
	want, elsewhere := app.Texts(`SELECT 'post_' || id FROM posts ORDER BY published_at DESC, id DESC`), app.Serve()
	for _, reader := range []*apptest.Person{author, follower, member} {
		pages := reader.Walk(apptest.FeedQuery, "", V{"first": 70})
		require.Equal(t, want, apptest.IDs(pages...), reader.Handle)
		require.Equal(t, []string{"PROJECTION", "OWNER", "OWNER", "OWNER"}, apptest.Strings("scan.source", pages...), reader.Handle)
		requireFeed(t, want, 100, reader.At(elsewhere))
	}
}

func TestAPostWithManyRepostsStandsAtTheEarliestThatIsFollowed(t *testing.T) {
	app, ana, ben, cy := startWithAnaBenAndCy(t)
	app.StopWorkers()
	dee := app.SignUp("dee")
	ana.Follow(ben)
	ana.Follow(cy)
	post, elsewhere := dee.Post("famous"), ana.At(app.Serve())
	// These have the lowest ids, so they fill the list of reposts that readers share.
	app.Exec(`INSERT INTO users (id, handle, display_name, bio, is_private) SELECT n, 'p' || n, 'P', '', false FROM generate_series(1, 60) n;
		INSERT INTO reposts (user_id, post_id, created_at) SELECT n, id, now() FROM posts, generate_series(1, 60) n;` + countReposts)
	requireFeed(t, []string{}, 20, ana, elsewhere)
	ben.Repost(post)
	between := ben.Post("between")
	cy.Repost(post)
	requireFeed(t, []string{between, post}, 1, ana, elsewhere)
	ben.Unrepost(post)
	for _, reader := range []*apptest.Person{ana, elsewhere} {
		require.Equal(t, []string{`["famous","REPOST","cy"]`, `["between","FOLLOWED_AUTHOR"]`}, feedReasons(reader))
	}
}

func TestALongRunOfMisplacedRepostsOnlyShortensPages(t *testing.T) {
	app, ana, ben, cy := startWithAnaBenAndCy(t)
	app.StopWorkers()
	ana.Follow(ben)
	ana.Follow(cy)
	app.Exec(insertPosts+`SELECT $1, 'PUBLISHED', 'PUBLIC', NULL, '', '[]', '[]', '{}', now() - n * interval '1 second' FROM generate_series(1, 600) n`, ben.Number())
	// Ana follows the author, so each post stands at its own time and at none of these reposts. A page merges several times, and each passes over 500.
	for _, handle := range []string{"dee", "eve", "fay", "gus", "hal", "ida"} {
		reposter := app.SignUp(handle)
		ana.Follow(reposter)
		app.Exec(`INSERT INTO reposts (user_id, post_id, created_at) SELECT $1, id, clock_timestamp() FROM posts`, reposter.Number())
	}
	app.Exec(countReposts)
	cy.Post("newest")
	want := app.Texts(`SELECT 'post_' || id FROM posts ORDER BY published_at DESC`)
	for _, reader := range []*apptest.Person{ana, ana.At(app.Serve())} {
		pages := reader.Walk(apptest.FeedQuery, "", V{"first": 100})
		require.Equal(t, want, apptest.IDs(pages...))
		require.JSONEq(t, `[1, true]`, pages[0].Get("scan.[itemsReturned,scanBudgetExhausted]").Raw)
	}
}

func TestWholeFeedsAgreeWithAPlainQuery(t *testing.T) {
	app := apptest.Start(t)
	app.StopWorkers()
	// Whole minutes make many ties. Post 1 is famous, and person n follows about n in 150 of everyone.
	// A draw names both tables, or PostgreSQL would make it once for each row of one of them.
	app.Exec(`SELECT setseed(0.1);
		INSERT INTO users (id, subject, handle, display_name, bio, is_private) SELECT n, 'p' || n, 'p' || n, 'P', '', false FROM generate_series(1, 150) n;
		INSERT INTO follows (follower_id, followee_id, created_at, accepted_at) SELECT a.id, b.id, '2020-01-01', CASE WHEN random() < 0.9 THEN '2020-01-01'::timestamptz END
			FROM users a, users b WHERE a.id <> b.id AND random() + 0 * b.id < a.id / 150.0;
		UPDATE users SET following_count = (SELECT count(*) FROM follows WHERE follower_id = users.id);
		INSERT INTO mutes (muter_id, muted_id) SELECT a.id, b.id FROM users a, users b WHERE a.id <> b.id AND random() < 0.05;
		INSERT INTO communities (id, slug, name, description, is_private) VALUES (1, 'c', 'c', '', false);
		INSERT INTO community_members (community_id, user_id, joined_at) SELECT 1, id, '2020-01-01' FROM users WHERE id % 3 = 0;
		INSERT INTO posts (id, author_id, status, visibility, community_id, text, media, mentions, hashtags, published_at)
			SELECT n, 1 + floor(random() * 150), 'PUBLISHED', (ARRAY['COMMUNITY', 'PUBLIC', 'PRIVATE', 'FOLLOWERS'])[least(n % 20 + 1, 2 + n % 3)]::visibility,
				CASE WHEN n % 20 = 0 THEN 1 END, '', '[]', '[]', '{}', '2021-01-01'::timestamptz + n / 4 * interval '1 minute' FROM generate_series(1, 2000) n;
		INSERT INTO reposts (user_id, post_id, created_at, ended_at)
			SELECT u.id, p.id, p.published_at + (1 + floor(random() * 3)) * interval '1 minute', CASE WHEN random() < 0.2 THEN '2021-06-01'::timestamptz END
			FROM users u, posts p WHERE p.id = 1 OR p.id % 5 = 0 AND random() + 0 * u.id < 0.02;` + countReposts)
	const oracle = `WITH muted AS (SELECT muted_id FROM mutes WHERE muter_id = $1),
			followed AS (SELECT followee_id FROM follows WHERE follower_id = $1 AND accepted_at IS NOT NULL EXCEPT TABLE muted)
		SELECT 'post_' || id FROM posts p, LATERAL (SELECT CASE
			WHEN author_id = $1 OR author_id IN (TABLE followed) OR community_id IN (SELECT community_id FROM community_members WHERE user_id = $1) THEN published_at
			ELSE (SELECT min(created_at) FROM reposts WHERE post_id = p.id AND ended_at IS NULL AND user_id IN (TABLE followed)) END AS at) place
		WHERE at IS NOT NULL AND author_id NOT IN (TABLE muted)
			AND (author_id = $1 OR visibility IN ('PUBLIC', 'COMMUNITY') OR visibility = 'FOLLOWERS' AND author_id IN (TABLE followed))
		ORDER BY at DESC, id DESC`
	servers := []string{app.URL, app.Serve()}
	for i, c := range []struct{ viewer, first int }{{1, 3}, {3, 7}, {10, 25}, {30, 50}, {75, 100}, {149, 100}} {
		want := app.Texts(oracle, c.viewer)
		require.Greater(t, len(want), c.first)
		pages := app.Caller(fmt.Sprint("p", c.viewer)).At(servers[i%2]).Walk(apptest.FeedQuery, "", V{"first": c.first})
		require.Equal(t, want, apptest.IDs(pages...), "the feed of person %d", c.viewer)
	}
}

func TestPagingIsSteadyWhileTheFeedChanges(t *testing.T) {
	app, ana, ben, cy := startWithAnaBenAndCy(t)
	ana.Follow(ben)
	cy.PostMany(5, "followed later")
	posts := ben.PostMany(36, "post")

	disturbances := []func(){
		func() { ben.PostMany(3, "too new") },
		func() { ben.Delete(posts[20]) },
		func() { ana.Follow(cy) },
		func() { app.Wipe("redis") },
	}
	var met []string
	after, servers := V{"first": 4}, []*apptest.Person{ana, ana.At(app.Serve())}
	for i := 0; ; i++ {
		page := servers[i%2].Do(apptest.FeedQuery, after)
		if met = append(met, apptest.IDs(page)...); !page.Get("pageInfo.hasNextPage").Bool() {
			break
		}
		if after["after"] = page.Get("pageInfo.endCursor").Str; i < len(disturbances) {
			disturbances[i]()
		}
	}
	require.Equal(t, slices.Delete(posts, 20, 21), met)
}

func TestAnUnblockReachesTheFeedOfWhoeverWasBlocked(t *testing.T) {
	_, ana, ben, cy := startWithAnaBenAndCy(t)
	post := ana.Post("hello")
	cy.Repost(post)
	ben.Follow(cy)
	ana.Block(ben)
	require.Empty(t, ben.Feed())
	ana.Unblock(ben)
	require.Equal(t, []string{post}, ben.Feed())
}

func TestNewContentIsCountedFromTheFirstPage(t *testing.T) {
	_, ana, ben := startWithAnaAndBen(t)
	ana.Follow(ben)
	const top = `query($after: String) { feed(first: 1, after: $after) { hasNewContent pageInfo { startCursor endCursor } } }`
	whileEmpty := ana.Do(top).Get("pageInfo.startCursor").Str
	ana.Post("mine")
	require.Zero(t, newPostCount(ana, whileEmpty), "one's own posts are not new content")
	ben.PostMany(2, "seen")
	require.EqualValues(t, 2, newPostCount(ana, whileEmpty))

	first := ana.Do(top)
	next := V{"after": first.Get("pageInfo.endCursor").Str}
	ben.Post("hidden", V{"visibility": "PRIVATE"})
	require.Equal(t, []string{"false", "false"}, apptest.Strings("hasNewContent", first, ana.Do(top, next)))
	ben.Post("new")
	require.True(t, ana.Do(top, next).Get("hasNewContent").Bool())
	require.EqualValues(t, 1, newPostCount(ana, first.Get("pageInfo.startCursor").Str))
	ben.PostMany(100, "flood")
	require.EqualValues(t, 99, newPostCount(ana, whileEmpty))
}

func TestRoundTripsDoNotGrowWithThePage(t *testing.T) {
	app, ana := startWithAna(t)
	for _, handle := range []string{"ben", "cy", "dee", "eve", "fay", "gus"} {
		author := app.SignUp(handle)
		ana.Follow(author)
		ana.Like(author.PostMany(10, "post")[0])
	}
	app.CatchUp()
	app.StopWorkers()

	// trips reads a page on a new server, first with every cache empty and then again.
	trips := func(first int) (counts []string) {
		app.Wipe("redis")
		reader := ana.At(app.ServeWholeBatches())
		for range 2 {
			reply := reader.Try(apptest.FeedQuery, V{"first": first})
			require.Len(t, reply.Get("data.feed.edges").Array(), first)
			counts = append(counts, reply.Get("extensions.roundTrips").Raw)
		}
		return counts
	}
	// Both pages reach past the head of each timeline, which takes a round of its own.
	require.Equal(t, trips(10), trips(60))
}
