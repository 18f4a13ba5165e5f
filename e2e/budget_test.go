package e2e

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/refract/refract/e2e/apptest"
	"github.com/refract/refract/internal/ident"
)

// insertCopies repeats a post, as if its author had written it again and again before anything that follows.
func insertCopies(app *apptest.App, post string, count int) {
	app.T.Helper()
	app.Exec(`INSERT INTO posts (author_id, status, visibility, parent_id, root_id, community_id, ancestor_ids, published_at, trashed_at, text, media, mentions, hashtags)
		SELECT author_id, status, visibility, parent_id, root_id, community_id, ancestor_ids, clock_timestamp(), trashed_at, text, media, mentions, hashtags
		FROM posts, generate_series(1, $2) WHERE id = $1`, ident.Post.Parse(post), count)
}

func TestALiveReplyAfterFiftyThousandTrashedOnesIsOnTheFirstPage(t *testing.T) {
	app, ana, ben := startWithAnaAndBen(t)
	root := ana.Post("root")
	trashed := ben.Reply(root, "spam")
	middle := ben.Reply(trashed, "spam")
	leaf := ben.Reply(middle, "spam")
	for _, reply := range []string{middle, leaf, trashed} {
		ben.Delete(reply)
	}
	ben.Restore(leaf)
	require.Equal(t, "root(DELETED(DELETED(spam)))", outline(ana.Client, root))
	ben.Delete(leaf)
	app.CatchUp()
	app.StopWorkers()
	insertCopies(app, trashed, 50_000)
	live := ana.Reply(root, "live")
	page := ana.Do(`query($id: ID!) { post(id: $id) { replies { edges { node { ... on Post { id } } } scan { physicalScanned } pageInfo { hasNextPage } } } }`, V{"id": root})
	require.JSONEq(t, `[["`+live+`"], 1, false]`, page.Get("replies.[edges.#.node.id,scan.physicalScanned,pageInfo.hasNextPage]").Raw)
}

func TestOnePersonsHiddenPostsDoNotExhaustTheScanBudget(t *testing.T) {
	app := apptest.Start(t)
	ana, blocked, suspended, diarist := app.SignUp("ana"), app.SignUp("blocked"), app.SignUp("suspended"), app.SignUp("diarist")
	club, root := ana.CreateCommunity("club", false), ana.Post("root")
	inClub, onProfile := ana.Post("welcome", V{"communityId": club}), diarist.Post("for all")
	app.CatchUp()
	app.StopWorkers()
	var answered string
	for _, spammer := range []*apptest.Person{blocked, suspended} {
		spammer.Join(club)
		insertCopies(app, spammer.Reply(root, "spam"), 1000)
		insertCopies(app, spammer.Post("spam", V{"communityId": club}), 1000)
		answered = spammer.Reply(root, "answered spam")
	}
	ana.Reply(answered, "below")
	insertCopies(app, diarist.Post("for me", V{"visibility": "PRIVATE"}), 1000)
	live := ana.Reply(root, "live")
	reader := app.SignUp("reader")
	reader.Block(blocked)
	app.Admin().Suspend(suspended, true)

	reply := reader.Try(`query($id: ID!) {
		post(id: $id) { list: replies { edges { node { ... on Post { id } ... on UnavailablePost { id: postId } } } } }
		community(slug: "club") { list: posts { edges { node { id } } } }
		user(handle: "diarist") { list: posts { edges { node { id } } } } }`, V{"id": root})
	require.Equal(t, []string{answered, live, inClub, onProfile}, apptest.IDs(reply.Get("data.@values.#.list").Array()...), reply.Raw)
}

func TestHiddenPostsUseNoneOfTheSearchScanBudget(t *testing.T) {
	app := apptest.Start(t)
	snoop, host, guest := app.SignUp("snoop"), app.SignUp("host"), app.SignUp("guest")
	hermit, blocker, banned, muted := app.SignUp("hermit"), app.SignUp("blocker"), app.SignUp("banned"), app.SignUp("muted")
	const word = "tamarind"
	guest.Follow(host)
	club, reopened := host.CreateCommunity("club", false), host.CreateCommunity("reopened", true)
	admit(host, reopened, guest)
	narrowed, trashed, widened := host.Post("root"), host.Post("root"), host.Post("root", V{"visibility": "FOLLOWERS"})
	host.Post(word, V{"visibility": "FOLLOWERS"})
	host.Post(word, V{"visibility": "PRIVATE"})
	host.Post(word, V{"communityId": club})
	guest.Post(word, V{"communityId": reopened})
	for _, root := range []string{narrowed, trashed, widened} {
		guest.Reply(root, word)
	}
	for _, author := range []*apptest.Person{hermit, blocker, banned, muted} {
		if root := author.Post(word); author != muted {
			guest.Reply(root, word)
		}
	}
	app.CatchUp()
	require.Len(t, snoop.Find(word), 10)

	// None of these touches the posts that it hides.
	host.Edit(narrowed, V{"visibility": "FOLLOWERS"})
	host.Delete(trashed)
	host.Edit(widened, V{"visibility": "PUBLIC"})
	setPrivate(host, club, true)
	setPrivate(host, reopened, false)
	snoop.Join(reopened)
	hermit.UpdateProfile(V{"isPrivate": true})
	blocker.Block(snoop)
	snoop.Mute(muted)
	app.Admin().Suspend(banned, true)
	app.CatchUp()
	require.JSONEq(t, `[[], 0]`, snoop.Do(apptest.SearchQuery, V{"query": word}).Get("[edges,scan.physicalScanned]").Raw)
	app.RequireNoDrift()

	snoop.Follow(host)
	require.Len(t, snoop.Find(word), 3, "a follow counts from the next search")
	hermit.UpdateProfile(V{"isPrivate": false})
	app.Admin().Suspend(banned, false)
	app.CatchUp()
	require.Len(t, snoop.Find(word), 7)
	app.RequireNoDrift()
}
