package e2e

import (
	"slices"
	"testing"

	"github.com/samber/lo"
	"github.com/stretchr/testify/require"

	"github.com/refract/refract/e2e/apptest"
)

var everySurface = []string{"post", "node", "nodes", "feed", "search", "inbox", "favorites"}

// Guarantee P1: each way of hiding a post from a reader acts on the next read, though every projection and cache still holds it.
func TestRevocationsActWhileTheWorkersAreStopped(t *testing.T) {
	app := apptest.Start(t)
	type scene struct {
		author, reader *apptest.Person
		post, word     string
	}
	revocations := map[string]func(scene){
		"blocked":   func(s scene) { s.author.Block(s.reader) },
		"blocking":  func(s scene) { s.reader.Block(s.author) },
		"deleted":   func(s scene) { s.author.Delete(s.post) },
		"private":   func(s scene) { s.author.Edit(s.post, V{"visibility": "PRIVATE"}) },
		"followers": func(s scene) { s.author.Edit(s.post, V{"visibility": "FOLLOWERS"}); s.reader.Unfollow(s.author) },
		"account":   func(s scene) { s.author.UpdateProfile(V{"isPrivate": true}); s.reader.Unfollow(s.author) },
		"edited":    func(s scene) { s.author.Edit(s.post, V{"text": "nothing to see"}) },
	}
	scenes := map[string]scene{}
	for name := range revocations {
		s := scene{author: app.SignUp(name + "_author"), reader: app.SignUp(name + "_reader"), word: "secret" + name + "0"} // the digit keeps words from sharing a stem
		s.reader.Follow(s.author)
		s.post = s.author.Post("@" + s.reader.Handle + " " + s.word)
		s.reader.Save(s.post)
		scenes[name] = s
	}
	app.CatchUp()
	for name, s := range scenes {
		require.ElementsMatch(t, everySurface, s.reader.SurfacesShowing(s.post, s.word), name)
	}

	app.StopWorkers()
	coldServer := app.Serve()
	for name, s := range scenes {
		revocations[name](s)
		require.Empty(t, s.reader.SurfacesShowing(s.post, s.word), name)
		require.Empty(t, s.reader.At(coldServer).SurfacesShowing(s.post, s.word), name)
		// A hit without the word would still tell that the post once held it.
		require.Empty(t, s.reader.Find(s.word), name)
	}
}

// P1 again, for a reply in a community, and for what a reader mutes.
func TestBansHiddenRepliesAndMutesActWhileTheWorkersAreStopped(t *testing.T) {
	app := apptest.Start(t)
	type scene struct {
		owner, reader           *apptest.Person
		club, root, reply, word string
	}
	byID := []string{"post", "node", "nodes", "favorites"}
	revocations := map[string]struct {
		act                     func(scene)
		rootStays, replyStaysOn []string
	}{
		"banned":  {act: func(s scene) { s.owner.Ban(s.club, s.reader, true) }},
		"deleted": {act: func(s scene) { s.owner.Call("deleteCommunity", "id", s.club) }},
		"down":    {act: func(s scene) { app.Admin().Set("setCommunityTakenDown", "id", s.club, "takenDown", true) }},
		"hidden":  {func(s scene) { s.owner.HideReply(s.reply, true) }, everySurface, nil},
		"word":    {func(s scene) { s.reader.MuteWord("@"+s.reader.Handle, true) }, byID, byID},
		"thread":  {func(s scene) { s.reader.MuteThread(s.reply, true) }, byID, byID},
	}
	scenes, replier := map[string]scene{}, app.SignUp("replier")
	for name := range revocations {
		s := scene{owner: app.SignUp(name + "_owner"), reader: app.SignUp(name + "_reader"), word: "secret" + name}
		s.club = s.owner.CreateCommunity(name, false)
		s.reader.Join(s.club)
		s.root = s.owner.Post("@"+s.reader.Handle+" root"+s.word, V{"communityId": s.club})
		s.reply = replier.Reply(s.root, "@"+s.reader.Handle+" reply"+s.word)
		s.reader.Save(s.root)
		s.reader.Save(s.reply)
		scenes[name] = s
	}
	app.CatchUp()
	for name, s := range scenes {
		require.ElementsMatch(t, everySurface, s.reader.SurfacesShowing(s.root, "root"+s.word), name)
		require.ElementsMatch(t, lo.Without(everySurface, "feed"), s.reader.SurfacesShowing(s.reply, "reply"+s.word), name)
	}

	app.StopWorkers()
	coldServer := app.Serve()
	for name, s := range scenes {
		revocations[name].act(s)
		for _, reader := range []*apptest.Person{s.reader, s.reader.At(coldServer)} {
			require.ElementsMatch(t, revocations[name].rootStays, reader.SurfacesShowing(s.root, "root"+s.word), name)
			require.ElementsMatch(t, revocations[name].replyStaysOn, reader.SurfacesShowing(s.reply, "reply"+s.word), name)
		}
		require.Equal(t, lo.Ternary(name == "hidden", 1, 0), s.reader.Unread(), name)
	}
}

func TestWhoMaySeeAPost(t *testing.T) {
	app := apptest.Start(t)
	author, follower, stranger := app.SignUp("author"), app.SignUp("follower"), app.SignUp("stranger")
	follower.Follow(author)
	trashed := author.Post("kiwi")
	author.Delete(trashed)
	public, followers := author.Post("kiwi"), author.Post("kiwi @stranger", V{"visibility": "FOLLOWERS"})
	private, draft := author.Post("kiwi", V{"visibility": "PRIVATE"}), author.Post("kiwi", V{"draft": true})
	app.CatchUp()

	check := func(viewer *apptest.Client, opens, finds []string) {
		t.Helper()
		require.ElementsMatch(t, opens, slices.DeleteFunc([]string{public, followers, private, draft, trashed}, func(post string) bool { return !viewer.Sees(post) }))
		require.ElementsMatch(t, finds, viewer.Find("kiwi"))
	}
	check(author.Client, []string{public, followers, private, draft, trashed}, []string{public, followers, private})
	check(follower.Client, []string{public, followers}, []string{public, followers})
	check(stranger.Client, []string{public}, []string{public})
	check(app.Anonymous(), []string{public}, []string{public})
	check(app.Caller("no profile"), []string{public}, []string{public})
	require.Empty(t, stranger.Inbox(), "a mention grants nothing")

	author.UpdateProfile(V{"isPrivate": true})
	stranger.Follow(author)
	check(follower.Client, []string{public, followers}, []string{public, followers})
	check(stranger.Client, nil, nil)
	check(app.Anonymous(), nil, nil)
	author.Accept(stranger)
	check(stranger.Client, []string{public, followers}, []string{public, followers})
}

func TestAMuteHidesFromListsOnly(t *testing.T) {
	app, ana, ben := startWithAnaAndBen(t)
	ana.Follow(ben)
	post := ben.Post("@ana papaya")
	ana.Save(post)
	app.CatchUp()
	app.StopWorkers()

	ana.Mute(ben)
	require.ElementsMatch(t, []string{"post", "node", "nodes", "favorites"}, ana.SurfacesShowing(post, "papaya"))
	require.Empty(t, ana.FindUsers("ben"))
	ana.Unmute(ben)
	require.Equal(t, []string{post}, ana.Feed())
	require.Empty(t, ana.Inbox(), "undoing a mute restores no notification")
}

func TestHiddenAndMissingLookTheSame(t *testing.T) {
	_, ana, ben := startWithAnaAndBen(t)
	hidden := ben.Post("for me", V{"visibility": "PRIVATE"})
	ben.Block(ana)

	same := func(query, hidden, missing string) {
		t.Helper()
		a, b := ana.Try(query, V{"id": hidden}), ana.Try(query, V{"id": missing})
		for _, path := range []string{"data", "errors.0.message", "errors.0.extensions.code", "errors.0.extensions.field"} {
			require.Equal(t, b.Get(path).Raw, a.Get(path).Raw, query)
		}
	}
	for _, query := range []string{
		`query($id: ID!) { post(id: $id) { id } node(id: $id) { id } }`,
		`mutation($id: ID!) { setLiked(postId: $id, liked: true) { post { id } } }`,
		`mutation($id: ID!) { setLiked(postId: $id, liked: false) { post { id } } }`,
		`mutation($id: ID!) { addFavorite(postId: $id) { favorite { id } } }`,
		`mutation($id: ID!) { removeFavorite(postId: $id) { deletedId post { id } } }`,
		`mutation($id: ID!) { deletePost(id: $id) { deletedId } }`,
		`mutation($id: ID!) { createReport(subjectId: $id, reason: SPAM) { reportId } }`,
		`mutation($id: ID!) { setThreadMuted(postId: $id, muted: true) { post { id } } }`,
		`mutation($id: ID!) { setThreadMuted(postId: $id, muted: false) { post { id } } }`,
		`mutation($id: ID!) { setReplyHidden(id: $id, hidden: true) { subjectId } }`,
	} {
		same(query, hidden, "post_999")
	}
	same(`query($id: ID!) { node(id: $id) { id } }`, ben.ID, "user_999")
	same(`mutation($id: ID!) { setFollowing(userId: $id, following: true) { user { id } } }`, ben.ID, "user_999")
	require.False(t, ana.Do(`{ user(handle: "ben") { id } }`).IsObject())
	require.True(t, ben.Do(`{ user(handle: "ana") { viewerHasBlocked } }`).Get("viewerHasBlocked").Bool())
}

func TestEachFieldOfAMutationPassesTheGateAnew(t *testing.T) {
	_, ana, ben := startWithAnaAndBen(t)
	post := ben.Post("hello")
	reply := ana.Try(`mutation($post: ID!, $ben: ID!) {
		before: setLiked(postId: $post, liked: true) { post { likeCount } }
		setBlocked(userId: $ben, blocked: true) { userId }
		after: setLiked(postId: $post, liked: false) { post { likeCount } }
	}`, V{"post": post, "ben": ben.ID})
	require.JSONEq(t, `[{"likeCount": 1}, null]`, reply.Get("data.[before.post,after.post]").Raw)
	require.Zero(t, ben.Open(post).Get("likeCount").Int(), "undoing needs no permission to read")
}

func TestNoPartOfASearchTellsWhatAHiddenPostSays(t *testing.T) {
	app, ana := startWithAna(t)
	ana.Post("door code 4711", V{"visibility": "FOLLOWERS"})
	app.SignUp("snoop")
	app.CatchUp()
	for _, guess := range []string{`"code 4711"`, `"code 4712"`} {
		page := app.Caller("snoop").Do(apptest.SearchQuery, V{"query": guess})
		require.JSONEq(t, `[[], false]`, page.Get("[edges,pageInfo.hasNextPage]").Raw)
		require.Equal(t, page.Get("pageInfo.startCursor").Str, page.Get("pageInfo.endCursor").Str, guess)
	}
}
