package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/samber/lo"
	"github.com/stretchr/testify/require"

	"github.com/refract/refract/e2e/apptest"
)

func TestAnAuthorChoosesWhoMayReplyAnywhereInTheirThread(t *testing.T) {
	app, ana := startWithAna(t)
	follower, followed, mentioned := app.SignUp("follower"), app.SignUp("followed"), app.SignUp("mentioned")
	follower.Follow(ana)
	ana.Follow(followed)
	root := ana.Post("hello @mentioned", V{"replyPolicy": "NOBODY"})
	reply := ana.Reply(root, "@follower is mentioned only here")
	app.StopWorkers()
	for policy, admitted := range map[string][]*apptest.Person{
		"EVERYONE": {follower, followed, mentioned}, "FOLLOWERS": {follower}, "FOLLOWED": {followed}, "MENTIONED": {mentioned}, "NOBODY": {},
	} {
		ana.Edit(root, V{"replyPolicy": policy})
		for _, p := range []*apptest.Person{ana, follower, followed, mentioned} {
			may := p == ana || slices.Contains(admitted, p)
			require.JSONEq(t, fmt.Sprintf(`{"replyPolicy": %q, "viewerCanReply": %t}`, policy, may),
				p.Do(`query($id: ID!) { post(id: $id) { replyPolicy viewerCanReply } }`, V{"id": reply}).Raw, p.Handle)
			code := p.Try(change(fmt.Sprintf(`createReply(input: {parentId: %q, text: "x"})`, reply))).Code()
			require.Equal(t, lo.Ternary(may, "", "FORBIDDEN"), code, "%s under %s", p.Handle, policy)
		}
	}
	require.Equal(t, "null", ana.Open(root).Get("editedAt").Raw)
	require.Equal(t, "replyPolicy", ana.Try(change(fmt.Sprintf(`updatePost(input: {id: %q, replyPolicy: EVERYONE})`, reply))).Field())
}

func TestAHiddenReplyIsAPlaceholderExceptForItsWriterAndModerators(t *testing.T) {
	app, host, troll, moderator := startWithAnaBenAndCy(t)
	club := moderator.CreateCommunity("club", false)
	host.Join(club)
	root := host.Post("root", V{"communityId": club})
	reply := troll.Reply(root, "abuse")
	app.CatchUp()
	require.Equal(t, 1, host.Unread())
	app.StopWorkers()
	host.HideReply(reply, true)

	for viewer, want := range map[*apptest.Client]string{
		host.Client: "root(RESTRICTED)", app.Anonymous(): "root(RESTRICTED)", troll.Client: "root(abuse)", moderator.Client: "root(abuse)",
	} {
		require.Equal(t, want, outline(viewer, root))
		require.True(t, viewer.Do(`query($id: ID!) { post(id: $id) { replies { edges { node { ... on Post { isHidden } ... on UnavailablePost { isHidden } } } } } }`,
			V{"id": root}).Get("replies.edges.0.node.isHidden").Bool())
	}
	require.True(t, app.Admin().Sees(reply))
	require.Zero(t, host.Unread())
	host.Report(reply, "HARASSMENT", "")
	require.Equal(t, "FORBIDDEN", troll.Try(change(fmt.Sprintf(`setReplyHidden(id: %q, hidden: false)`, reply))).Code())
	require.Equal(t, "FORBIDDEN", troll.Try(change(fmt.Sprintf(`createReply(input: {parentId: %q, text: "x"})`, reply))).Code())
	require.Equal(t, "FORBIDDEN", host.Try(change(fmt.Sprintf(`setReplyHidden(id: %q, hidden: true)`, root))).Code())

	troll.Block(host)
	host.HideReply(reply, false)
	require.Equal(t, "root", outline(app.Anonymous(), root)[:4])
	require.True(t, app.Anonymous().Sees(reply), "a block does not stop the thread's author")
}

func TestAContentWarningStandsInForTheTextInTheInbox(t *testing.T) {
	app, ana, ben := startWithAnaAndBen(t)
	post := ana.Post("@ben the butler did it", V{"contentWarning": "spoiler"})
	app.CatchUp()
	warning := func(p *apptest.Person) string {
		return p.Do(`query($id: ID!) { post(id: $id) { contentWarning } }`, V{"id": post}).Get("contentWarning").Raw
	}
	require.Equal(t, `"spoiler"`, warning(ben.At(app.ServeWithFactsOf(ana, post))))
	require.Equal(t, "spoiler", ben.Inbox()[0].Get("excerpt").Str)
	ana.Edit(post, V{"text": "@ben it was the cook"})
	require.Equal(t, `"spoiler"`, warning(ben))
	for _, cleared := range []any{nil, " "} {
		ana.Edit(post, V{"contentWarning": "again"})
		ana.Edit(post, V{"contentWarning": cleared})
		require.Equal(t, "null", warning(ben))
	}
	require.Equal(t, "contentWarning", ana.Try(change(fmt.Sprintf(`createPost(input: {text: "x", contentWarning: %q})`, strings.Repeat("x", 201)))).Field())
}

func TestEarlierVersionsAreForModeratorsUnlessNobodyElseCouldReadThem(t *testing.T) {
	app, ana, moderator, reader := startWithAnaBenAndCy(t)
	club := moderator.CreateCommunity("club", false)
	ana.Join(club)
	inClub, diary := ana.Post("draft", V{"communityId": club, "draft": true}), ana.Post("secret", V{"visibility": "PRIVATE"})
	ana.Edit(inClub, V{"text": "one"})
	ana.Call("publishPost", "id", inClub)
	for _, text := range []string{"two", "three", "four"} {
		ana.Edit(inClub, V{"text": text})
	}
	ana.Edit(diary, V{"text": "public", "visibility": "PUBLIC"})
	versions := func(c *apptest.Client, post string) []string {
		return c.List(`post(id: "`+post+`") { earlierVersions(%s }`, "earlierVersions", `node { text }`, "node.text")
	}
	for _, viewer := range []*apptest.Client{ana.Client, moderator.Client, app.Admin()} {
		require.Equal(t, []string{"three", "two", "one"}, versions(viewer, inClub))
	}
	require.Empty(t, versions(app.Admin(), diary))
	ana.Edit(diary, V{"visibility": "PRIVATE"})
	ana.Edit(diary, V{"text": "edited unseen", "visibility": "PUBLIC"})
	require.Equal(t, []string{"public"}, versions(app.Admin(), diary))
	require.Equal(t, "FORBIDDEN", reader.Try(`query($id: ID!) { post(id: $id) { earlierVersions { __typename } } }`, V{"id": inClub}).Code())
}
