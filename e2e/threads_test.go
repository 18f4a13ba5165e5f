package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/bradenaw/juniper/xslices"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/refract/refract/e2e/apptest"
)

// outline draws a thread three levels deep, as "a(b c(d))".
func outline(viewer *apptest.Client, root string) string {
	const level = `replies(first: 10) { edges { node { ... on Post { shown: text %[1]s } ... on UnavailablePost { why: reason %[1]s } } } }`
	var draw func(gjson.Result) string
	draw = func(node gjson.Result) string {
		drawn := node.Get("shown").Str + node.Get("why").Str
		if replies := node.Get("replies.edges.#.node").Array(); len(replies) > 0 {
			drawn += "(" + strings.Join(xslices.Map(replies, draw), " ") + ")"
		}
		return drawn
	}
	levels := fmt.Sprintf(level, fmt.Sprintf(level, fmt.Sprintf(level, "")))
	return draw(viewer.Do(`query($id: ID!) { post(id: $id) { shown: text `+levels+` } }`, V{"id": root}))
}

func TestPlaceholdersKeepAThreadReadable(t *testing.T) {
	_, ana, ben, cy := startWithAnaBenAndCy(t)
	root := ana.Post("root")
	a, leaf := ben.Reply(root, "a"), ben.Reply(root, "leaf")
	b := ana.Reply(a, "b")
	c := cy.Reply(b, "c")
	require.Equal(t, "root(a(b(c)) leaf)", outline(cy.Client, root))
	require.Equal(t, []string{a, leaf}, cy.List(`post(id: "`+root+`") { replies(%s }`, "replies", `node { ... on Node { id } }`, "node.id"))

	cy.Block(ben)
	ana.Delete(b)
	require.Equal(t, "root(RESTRICTED(DELETED(c)))", outline(cy.Client, root))
	require.Equal(t, "root(a(DELETED(c)) leaf)", outline(ana.Client, root))
	around := cy.Do(`query($id: ID!) { post(id: $id) { root { ... on Post { id replyCount } } parent { ... on UnavailablePost { id } }
		ancestors { ... on Post { text } ... on UnavailablePost { reason } } } }`, V{"id": c})
	require.JSONEq(t, `[{"text": "root"}, {"reason": "RESTRICTED"}, {"reason": "DELETED"}]`, around.Get("ancestors").Raw)
	require.JSONEq(t, `{"id": "`+root+`", "replyCount": 2}`, around.Get("root").Raw)

	refetch := func() bool {
		return ana.Do(`query($id: ID!) { node(id: $id) { id } }`, V{"id": around.Get("parent.id").Str}).IsObject()
	}
	require.True(t, refetch())
	cy.Delete(c)
	require.False(t, refetch())
	require.Equal(t, "root(a leaf)", outline(ana.Client, root))
	ben.Delete(leaf)
	ben.Restore(leaf)
	ben.Delete(a)
	require.EqualValues(t, 1, ana.Do(`query($id: ID!) { post(id: $id) { replyCount } }`, V{"id": root}).Get("replyCount").Int())
}

func TestAReplyHasItsRootsAudience(t *testing.T) {
	app, ana, ben, cy := startWithAnaBenAndCy(t)
	ben.UpdateProfile(V{"isPrivate": true})
	root := ana.Post("root")
	reply := ben.Reply(root, "@cy jujube")
	deeper := cy.Reply(reply, "deeper")
	ana.Reply(ana.Reply(deeper, "hidden with a reply"), "below")
	cy.Save(reply)
	app.CatchUp()
	app.StopWorkers()
	require.ElementsMatch(t, []string{"post", "node", "nodes", "search", "inbox", "favorites"}, cy.SurfacesShowing(reply, "jujube"))
	require.Empty(t, ben.Feed(), "replies are not in the feed")

	ana.Edit(root, V{"visibility": "FOLLOWERS"})
	require.Empty(t, cy.SurfacesShowing(reply, "jujube"))
	require.Equal(t, "FOLLOWERS", ben.Open(reply).Get("visibility").Str)
	require.Equal(t, "deeper", outline(cy.Client, deeper), "one's own reply opens, but tells nothing of its thread")
	require.Equal(t, "FORBIDDEN", cy.Try(change(`createReply(input: {parentId: "`+deeper+`", text: "more"})`)).Code())
	cy.Follow(ana)
	require.True(t, cy.Sees(reply))
	ana.Delete(root)
	require.False(t, ana.Sees(reply))
}

func TestAncestorsAreTheNearestFifty(t *testing.T) {
	_, ana := startWithAna(t)
	chain := []string{ana.Post("root")}
	for range 52 {
		chain = append(chain, ana.Reply(chain[len(chain)-1], "on"))
	}
	last := ana.Do(`query($id: ID!) { post(id: $id) { root { ... on Post { id } } ancestors { ... on Post { id } } } }`, V{"id": chain[52]})
	require.Equal(t, chain[2:52], apptest.Strings("ancestors.#.id", last))
	require.Equal(t, chain[0], last.Get("root.id").Str)
}

func TestNestedListsShareTheirRoundTrips(t *testing.T) {
	app, ana, ben := startWithAnaAndBen(t)
	for _, post := range ana.PostMany(20, "root") {
		for range 4 {
			ben.Reply(post, "reply")
		}
	}
	app.CatchUp()
	app.StopWorkers()
	trips := func(first int) int64 {
		reply := ana.At(app.ServeWholeBatches()).Try(`query($first: Int) { feed(first: $first) { edges { node {
			replies(first: 3) { pageInfo { hasNextPage } edges { node { ... on Post { text author { handle } } } } } } } } }`, V{"first": first})
		require.Len(t, reply.Get("data.feed.edges.#.node.replies.edges|@flatten").Array(), 3*first)
		return reply.Get("extensions.roundTrips.postgres").Int()
	}
	few := trips(2)
	require.Positive(t, few)
	require.Equal(t, few, trips(20))
}

func TestABlockedAuthorCannotReturnThroughAFriend(t *testing.T) {
	app, ana, ben, cy := startWithAnaBenAndCy(t)
	ana.Follow(cy)
	post := ben.Post("persimmon")
	cy.Repost(post)
	cy.Like(post)
	quote, reply := cy.Post("look at this", V{"quotedPostId": post}), cy.Reply(post, "persimmon indeed")
	app.CatchUp()
	require.Equal(t, []string{quote, post}, ana.Feed())
	require.Equal(t, []string{"REPLY", "QUOTE", "LIKE", "REPOST"}, apptest.Strings("kind", ben.Inbox()...))
	app.StopWorkers()

	ana.Block(ben)
	require.Equal(t, []string{quote}, ana.Feed())
	require.Equal(t, []string{quote}, apptest.IDs(ana.Do(forYou)))
	require.Empty(t, ana.Find("persimmon"))
	require.False(t, ana.Sees(reply))
	require.JSONEq(t, `{"quoted": {"reason": "RESTRICTED", "replies": null}}`,
		ana.Do(`query($id: ID!) { post(id: $id) { quoted { ... on UnavailablePost { reason replies { __typename } } } } }`, V{"id": quote}).Raw)
}
