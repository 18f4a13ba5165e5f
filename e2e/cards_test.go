package e2e

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/refract/refract/e2e/apptest"
)

func TestACardIsTheSameFromEverySource(t *testing.T) {
	app, ana, ben := startWithAnaAndBen(t)
	ana.UpdateProfile(V{"displayName": "Ana 数", "bio": "a\nb", "avatarUrl": "https://example.com/a"})
	club := ana.CreateCommunity("club", false)
	ben.Join(club)
	root := ana.Post("@ben #tea", V{"communityId": club, "quotedPostId": ben.Post("quoted"), "media": []V{
		{"kind": "VIDEO", "url": "https://example.com/a", "altText": "a", "width": 3, "height": 4}, {"kind": "IMAGE", "url": "https://example.com/b"},
	}})
	ana.Edit(root, V{"text": "@ben #tea #茶"})
	reply := ana.Reply(ben.Reply(root, "middle"), "leaf")
	app.CatchUp()
	app.StopWorkers()

	for _, post := range []string{root, reply} {
		ask := func(server string, asksMongo bool) string {
			answer := ana.At(server).Try(`query($id: ID!) { post(id: $id) { id text status visibility version createdAt publishedAt editedAt trashedAt hashtags
				media { kind url altText width height } mentions { range { start end } } author { id handle displayName bio avatarUrl isPrivate createdAt } } }`, V{"id": post})
			require.Equal(t, asksMongo, answer.Get("extensions.roundTrips.mongo").Exists(), answer.Raw)
			places := ana.At(server).Do(`query($id: ID!) { post(id: $id) { community { id } parent { ...Place } root { ...Place } quoted { ...Place } ancestors { ...Place } } }
				fragment Place on Post { id }`, V{"id": post})
			return answer.Get("data").Raw + places.Raw
		}
		app.Wipe("redis")
		withFacts := ask(app.Serve(), false)
		require.Equal(t, withFacts, ask(app.ServeWithFactsOf(ana, post), true))
		require.Equal(t, withFacts, ask(app.ServeWithFactsOf(ana, post), false), "from Redis")
	}
}

func TestACardComesFromPostgreSQLIfNoOtherStoreHasIt(t *testing.T) {
	app, ana := startWithAna(t)
	app.StopWorkers()
	post := ana.Post("#tea", V{"media": []V{{"kind": "IMAGE", "url": "https://example.com/b"}}})
	require.Empty(t, app.DerivedStoresHolding("tea"))
	require.Equal(t, ana.At(app.Serve()).Open(post).Raw, ana.At(app.ServeWithFactsOf(ana, post)).Open(post).Raw)
}

func TestAReactionReadsItsPostOnlyIfThatIsAskedFor(t *testing.T) {
	_, ana := startWithAna(t)
	post := ana.Post("post")
	ana.Like(post)
	like := func(selection string) apptest.Reply {
		return ana.Try(`mutation($id: ID!) { setLiked(postId: $id, liked: true) { `+selection+` } }`, V{"id": post})
	}
	const trips = "extensions.roundTrips.postgres"
	asked := like(`... on ReactionPayload { liked: post { likeCount } }`)
	require.JSONEq(t, `{"liked": {"likeCount": 1}}`, asked.Get("data.setLiked").Raw)
	require.Less(t, like(`postId`).Get(trips).Int(), asked.Get(trips).Int())
}
