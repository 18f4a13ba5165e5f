package e2e

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/bradenaw/juniper/xslices"
	"github.com/samber/lo"
	"github.com/stretchr/testify/require"
	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/refract/refract/e2e/apptest"
)

const forYou = `query($first: Int, $after: String) { feed(kind: FOR_YOU, first: $first, after: $after) {
	edges { reason node { id text author { handle } } } scan { filteredByReason { reason count } }` + apptest.Paging + `} }`

func TestForYouReachesBeyondFollows(t *testing.T) {
	app := apptest.Start(t)
	ana, friend, stranger := app.SignUp("ana"), app.SignUp("friend"), app.SignUp("stranger")
	ana.Follow(friend)
	ana.Post("own")
	friend.Post("followed")
	friend.Like(stranger.Post("liked by a friend"))
	ana.Like(stranger.Post("already liked #tea"))
	stranger.Reply(stranger.Post("on a topic #tea"), "a reply")
	stranger.Post("just new")
	stranger.Post("closed #tea", V{"visibility": "FOLLOWERS"})
	app.CatchUp()

	require.ElementsMatch(t, []string{
		`["followed","FOLLOWED_AUTHOR"]`, `["liked by a friend","LIKED_BY_FOLLOWED"]`, `["on a topic #tea","TOPIC"]`, `["just new","TRENDING"]`,
	}, apptest.Strings("edges.#.[node.text,reason]", ana.Do(forYou)))

	fresh := stranger.Post("newer still")
	app.CatchUp()
	again := ana.Do(forYou, V{"first": 2})
	require.Equal(t, fresh, apptest.IDs(again)[0])
	require.JSONEq(t, `[{"reason": "ALREADY_SHOWN", "count": 3}]`, again.Get("scan.filteredByReason").Raw)
	app.Stop("redis")
	require.Len(t, apptest.IDs(ana.Do(forYou)), 5, "without Redis it repeats itself rather than fail")
}

func TestForYouGoesOnWithWhatItShowedLongestAgo(t *testing.T) {
	app, ana, ben := startWithAnaAndBen(t)
	ben.PostMany(25, "post")
	app.CatchUp()
	var shown []string
	for range 6 {
		shown = append(shown, apptest.IDs(ana.Do(forYou, V{"first": 10}))...)
	}
	require.Len(t, lo.Uniq(shown[:25]), 25)
	require.Equal(t, slices.Concat(shown[:25], shown[:25], shown[:10]), shown)
}

func TestANewcomerGetsWhatIsPopularFromSeveralAuthors(t *testing.T) {
	app := apptest.Start(t)
	loud, quiet := app.SignUp("loud"), app.SignUp("quiet")
	hit := quiet.Post("an older hit")
	quiet.PostMany(2, "quiet")
	loud.PostMany(6, "loud")
	for _, fan := range xslices.Map([]string{"a", "b", "c"}, app.SignUp) {
		fan.Like(hit)
	}
	app.CatchUp()
	page := app.SignUp("newcomer").Do(forYou, V{"first": 6})
	require.Equal(t, hit, apptest.IDs(page)[0])
	require.Equal(t, []string{"quiet", "loud", "quiet", "loud", "quiet", "loud"}, apptest.Strings("edges.#.node.author.handle", page))
}

func TestForYouKeepsItsOrderWhilePaging(t *testing.T) {
	app, ana, ben := startWithAnaAndBen(t)
	posts := ben.PostMany(12, "post")
	app.CatchUp()
	first := ana.Do(forYou, V{"first": 4})
	after := V{"after": first.Get("pageInfo.endCursor").Str}

	app.SignUp("fan").Like(posts[11])
	ben.Post("too new")
	ben.Delete(posts[5])
	app.CatchUp()
	ana.Do(forYou, V{"first": 3}) // a refresh on another device
	want := slices.Delete(posts, 5, 6)
	for range 2 {
		require.Equal(t, want, apptest.IDs(first, ana.At(app.Serve()).Do(forYou, after)))
	}

	app.Wipe("redis")
	_, err := app.Mongo().Collection("feed_pools_g1").DeleteMany(t.Context(), bson.M{"doc": bson.M{"$exists": true}})
	require.NoError(t, err)
	require.Equal(t, "BAD_CURSOR", ana.Try(forYou, after).Code())
	app.StopWorkers()
	app.Wipe("mongo")
	require.Equal(t, "UNAVAILABLE", ana.Try(forYou).Code())
}

// The figures in docs/ranking.md are this test's, under -v.
func TestForYouFindsPlantedInterests(t *testing.T) {
	app := apptest.Start(t)
	app.StopWorkers() // they catch up in a few large batches, at a fraction of the cost
	const topics, authors, viewers, posts, pageSize = 12, 20, 8, 480, 20
	random := rand.New(rand.NewPCG(3, 3))
	cast := lo.Times(authors, func(i int) *apptest.Person { return app.SignUp(fmt.Sprint("author", i)) })
	byTopic, topicOf := make([][]string, topics), map[string]int{}
	var all []string
	for range posts {
		topic := random.IntN(topics)
		post := pick(random, cast...).Post(fmt.Sprint("about #topic", topic))
		all, byTopic[topic], topicOf[post] = append(all, post), append(byTopic[topic], post), topic
	}
	app.Exec(`UPDATE posts p SET published_at = now() - (SELECT count(*) FROM posts later WHERE later.created_at > p.created_at) * interval '9 minutes', version = 2`)
	for range 200 {
		pick(random, cast...).Like(pick(random, all...))
	}

	// Each viewer has two interests, likes five posts of each and four at random, and follows five authors at random.
	interests := map[*apptest.Person][]int{}
	for i := range viewers {
		viewer := app.SignUp(fmt.Sprint("viewer", i))
		interests[viewer] = random.Perm(topics)[:2]
		for n := range 14 {
			if n < 10 {
				viewer.Like(pick(random, byTopic[interests[viewer][n%2]]...))
			} else {
				viewer.Like(pick(random, all...))
			}
		}
		for range 5 {
			viewer.Follow(pick(random, cast...))
		}
	}
	app.StartWorkers()
	app.CatchUp()

	var ranked, newest int
	for viewer, liked := range interests {
		offTopic := func(post string) bool { return !slices.Contains(liked, topicOf[post]) }
		ranked += len(slices.DeleteFunc(apptest.IDs(viewer.Do(forYou, V{"first": pageSize})), offTopic))
		newest += len(slices.DeleteFunc(slices.Clone(all[posts-pageSize:]), offTopic))
	}
	t.Logf("on the viewer's topics, of the first %d: FOR_YOU %d%%, newest first %d%%", pageSize, 100*ranked/(viewers*pageSize), 100*newest/(viewers*pageSize))
	require.Greater(t, ranked, 3*newest)
}

func TestForYouReadsPastWhatIsHidden(t *testing.T) {
	app := apptest.Start(t)
	ana, hermit := app.SignUp("ana"), app.SignUp("hermit")
	public := ana.PostMany(5, "public")
	hermit.UpdateProfile(V{"isPrivate": true})
	hermit.PostMany(100, "newer, and hidden")
	app.CatchUp()
	require.Equal(t, public, apptest.IDs(app.SignUp("newcomer").Do(forYou)))
}

func TestARefreshGoesOnThroughTheRankingUntilTheViewerActs(t *testing.T) {
	app, ana, ben := startWithAnaAndBen(t)
	posts := ben.PostMany(30, "post")
	app.CatchUp()
	refresh := func() []string { return apptest.IDs(ana.Do(forYou, V{"first": 2})) }
	require.Equal(t, posts[:2], refresh())
	redis, prefix := app.Redis()
	require.True(t, redis.Persist(t.Context(), redis.Keys(t.Context(), prefix+"ranking:*").Val()[0]).Val())

	newest := ben.Post("newest")
	ben.Delete(posts[2])
	app.CatchUp()
	require.Equal(t, posts[3:5], refresh())
	ana.Follow(ben)
	require.Equal(t, []string{newest, posts[5]}, refresh())
}
