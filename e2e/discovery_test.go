package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/bradenaw/juniper/xslices"
	"github.com/samber/lo"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/refract/refract/e2e/apptest"
)

func suggested(c *apptest.Client) []string {
	return c.List(`suggestedUsers(%s`, "", "node { handle }", "node.handle")
}

func communitiesFound(c *apptest.Client, query string) []string {
	return c.List(`searchCommunities(query: "`+query+`", %s`, "", "node { slug }", "node.slug")
}

// trending gives each hashtag with its count, as in tea:2.
func trending(c *apptest.Client, prefix string) string {
	return strings.Join(xslices.Map(c.Do(`query($prefix: String) { trendingHashtags(prefix: $prefix) { name authorCount } }`, V{"prefix": prefix}).Array(),
		func(tag gjson.Result) string { return tag.Get("name").Str + ":" + tag.Get("authorCount").Raw }), " ")
}

func TestSuggestionsAreFollowsOfFollowsAndThenThePopular(t *testing.T) {
	app, ana, ben, cy := startWithAnaBenAndCy(t)
	star, twice, once, shy := app.SignUp("star"), app.SignUp("twice"), app.SignUp("once"), app.SignUp("shy")
	shy.UpdateProfile(V{"isPrivate": true})
	for follower, followed := range map[*apptest.Person][]*apptest.Person{ana: {ben, cy}, ben: {twice, once, ana}, cy: {twice}, twice: {star}, once: {star}, shy: {star}} {
		for _, other := range followed {
			follower.Follow(other)
		}
	}
	app.CatchUp()
	require.Equal(t, []string{"twice", "once", "star"}, suggested(ana.Client))
	require.Equal(t, []string{"star", "twice", "ana", "ben", "cy", "once"}, suggested(app.Anonymous()))

	ben.DeleteAccount()
	app.Eventually("ben is erased", func() bool { return app.Number(`SELECT count(*) FROM erasures`) == 0 })
	app.CatchUp()
	app.RequireNoDrift()

	app.StopWorkers()
	twice.Block(ana)
	star.UpdateProfile(V{"isPrivate": true})
	require.Equal(t, []string{"once"}, suggested(ana.Client))
}

func TestCommunitiesAreFoundByTheirWordsOrTheirActivity(t *testing.T) {
	app, ana, ben, cy := startWithAnaBenAndCy(t)
	quiet, busy, closed := ana.CreateCommunity("tea-house", false), ana.CreateCommunity("brewing", false), ana.CreateCommunity("teapots", true)
	describe := func(id, description string) {
		ana.Do(change(fmt.Sprintf(`updateCommunity(input: {id: %q, description: %q})`, id, description)))
	}
	describe(busy, "Coffee, tea and 龙井茶")
	ben.Join(quiet)
	cy.Join(quiet)
	ben.Join(closed)
	ana.Appoint(closed, ben, "MEMBER")
	ana.Post("public", V{"communityId": busy})
	ana.Post("for members", V{"communityId": closed})
	ben.Post("for members", V{"communityId": closed})
	app.CatchUp()
	require.Equal(t, []string{"tea-house", "teapots", "brewing"}, communitiesFound(app.Anonymous(), "TEA"))
	require.Equal(t, []string{"brewing"}, communitiesFound(cy.Client, "龙井"))
	require.Equal(t, []string{"brewing", "tea-house", "teapots"}, communitiesFound(ana.Client, ""), "what is private does not count as activity")

	app.StopWorkers()
	cy.Leave(quiet)
	describe(busy, "Beer")
	app.Admin().Set("setCommunityTakenDown", "id", closed, "takenDown", true)
	require.Equal(t, []string{"tea-house"}, communitiesFound(app.Admin(), "tea"))
}

func TestHashtagsTrendByTheAuthorsOfPublicPosts(t *testing.T) {
	app, ana, ben, cy := startWithAnaBenAndCy(t)
	ana.Follow(ben)
	ana.Post("#Café #tea")
	bens := ben.Post("#café")
	cy.Post("#cafe")
	cys := cy.Post("#tea #sun")
	app.SignUp("spammer").PostMany(80, "#spam")
	ben.Post("#tea #secret", V{"visibility": "FOLLOWERS"})
	ben.Post("#tea #club", V{"communityId": ben.CreateCommunity("club", true)})
	app.CatchUp()
	require.Equal(t, "café:3 tea:2 spam:1 sun:1", trending(app.Anonymous(), ""))
	require.Equal(t, "café:3", trending(ana.Client, "#CAFE"))
	require.Equal(t, "spam:1 sun:1", trending(ana.Client, "s"), "one author cannot fill the sample")

	app.StopWorkers()
	ben.Edit(bens, V{"visibility": "FOLLOWERS"})
	cy.Edit(cys, V{"text": "no tag"})
	ana.MuteWord("#spam", true)
	require.Equal(t, "cafe:2 tea:1", trending(ana.Client, ""), "ana may see ben's post, but it is not public")
}

func TestTheSignedOutGetAFeedOfWhatIsPublic(t *testing.T) {
	app, ana, ben := startWithAnaAndBen(t)
	public := ana.PostMany(5, "public")
	ana.Post("for followers", V{"visibility": "FOLLOWERS"})
	ben.Like(public[4])
	app.CatchUp()
	feed := func(c *apptest.Client) []string {
		return c.List(`feed(kind: FOR_YOU, %s`, "", "node { id }", "node.id")
	}
	for _, visitor := range []*apptest.Client{app.Anonymous(), app.Anonymous(), app.Caller("no profile yet")} {
		require.ElementsMatch(t, public, feed(visitor))
		require.Equal(t, public[4], feed(visitor)[0], "nobody's visit counts as another's")
		require.False(t, visitor.Do(`{ feed(kind: FOR_YOU) { hasNewContent } }`).Get("hasNewContent").Bool())
	}
	app.StopWorkers()
	ana.UpdateProfile(V{"isPrivate": true})
	require.Empty(t, feed(app.Anonymous()))
}

func TestRepliesComeInEachOrder(t *testing.T) {
	app, ana, ben, cy := startWithAnaBenAndCy(t)
	root := ana.Post("root")
	replies := lo.Times(6, func(i int) string { return ben.Reply(root, fmt.Sprint(i)) })
	for likes, reply := range []string{replies[3], replies[0], replies[2]} {
		for _, fan := range []*apptest.Person{ana, ben, cy}[:likes+1] {
			fan.Like(reply)
		}
	}
	ana.Like(replies[4])
	ana.Unlike(replies[4])
	ordered := func(order string) string {
		return strings.Join(app.Anonymous().List(`post(id: "`+root+`") { replies(orderBy: `+order+`, %s }`, "replies", "node { ... on Post { text } }", "node.text"), "")
	}
	require.Equal(t, []string{"012345", "543210", "203541"}, xslices.Map([]string{"OLDEST", "NEWEST", "MOST_LIKED"}, ordered))
	ben.Delete(replies[0])
	require.Equal(t, "23541", ordered("MOST_LIKED"))
}

func TestAComposerGetsRangesAndCompletions(t *testing.T) {
	app, ana := startWithAna(t)
	post := ana.Post("😀 #Tea example.com/a#b, (https://go.dev) me@example.com javascript:alert(1) ftp://example.com #tea")
	require.JSONEq(t, `[[[3, 7, "tea"], [95, 99, "tea"]], [[8, 23, "https://example.com/a#b"], [26, 40, "https://go.dev"]]]`,
		ana.Do(`query($id: ID!) { post(id: $id) { hashtagRanges { range { start end } name } links { range { start end } url } } }`, V{"id": post}).
			Get("[hashtagRanges.#.[range.start,range.end,name],links.#.[range.start,range.end,url]]").Raw)

	app.SignUp("sam")
	app.SignUp("sam_a")
	ana.Follow(app.SignUp("sam_z"))
	app.CatchUp()
	require.Equal(t, []string{"sam_z", "sam", "sam_a"}, ana.FindUsers("@sa"))
	require.Equal(t, []string{"sam", "sam_z", "sam_a"}, ana.FindUsers("sam"))
}

func TestSearchFindsAWordsFormsAndTheExactOneFirst(t *testing.T) {
	app, ana := startWithAna(t)
	exact, other := ana.Post("a run "+strings.Repeat("along the river ", 100)), ana.Post("Running, running")
	ana.Post("a runway")
	app.CatchUp()
	require.Equal(t, []string{exact, other}, ana.Find("run"))
	require.Equal(t, []string{other, exact}, ana.Find("running"))
	require.Equal(t, []string{exact}, ana.Find(`"run"`))
	require.Empty(t, ana.Find("river -runs"))
	require.Equal(t, "[0,9]", ana.Do(`{ searchPosts(query: "run") { edges { highlights { start } } } }`).Get("edges.1.highlights.#.start").Raw)
}

func TestAnOpenFeedIsToldOfPostsThatItCanShow(t *testing.T) {
	_, ana, ben := startWithAnaAndBen(t)
	ana.Follow(ben)
	since := ana.Do(apptest.FeedQuery).Get("pageInfo.startCursor").Str
	ben.Post("before it subscribes")
	const subscription = `subscription($since: String) { feedChanged(since: $since) { newPostCount } }`
	stream := ana.SubscribeTo(subscription, V{"since": since})
	require.EqualValues(t, 1, stream.Next().Get("newPostCount").Int())
	ben.Post("hidden", V{"visibility": "PRIVATE"})
	ana.Post("her own")
	ben.Post("new")
	require.EqualValues(t, 2, stream.Next().Get("newPostCount").Int())
	require.Equal(t, "BAD_CURSOR", ben.SubscribeTo(subscription, V{"since": since}).Reply().Code())
}
