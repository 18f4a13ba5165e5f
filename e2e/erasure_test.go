package e2e

import (
	"crypto/rand"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/refract/refract/e2e/apptest"
	"github.com/refract/refract/jobs/erasure"
)

// tablesHolding names the tables of the main database in which a word appears anywhere.
func tablesHolding(app *apptest.App, word string) []string {
	tables := app.Texts(`SELECT relname::text FROM pg_class WHERE relkind = 'r' AND relnamespace = 'public'::regnamespace ORDER BY 1`)
	return slices.DeleteFunc(tables, func(table string) bool {
		return app.Number(`SELECT count(*) FROM `+table+` t WHERE t::text ILIKE '%' || $1 || '%'`, word) == 0
	})
}

func TestADeletedAccountIsHiddenAtOnceAndThenErasedEverywhere(t *testing.T) {
	app := apptest.Start(t)
	app.StopWorkers()
	const marker = "xyzzy"
	leaver, ana, ben := app.SignUp(marker), app.SignUp("ana"), app.SignUp("ben")
	leaver.UpdateProfile(V{"bio": marker, "attributes": V{"note": marker}, "avatarUrl": "https://example.com/" + marker})
	leaver.Follow(ana)
	ana.Follow(leaver)
	ben.Mute(leaver)
	root := ana.Post("root")
	reply := leaver.Reply(root, marker)
	ben.Reply(reply, "below")
	post := leaver.Do(`mutation { createPost(idempotencyKey: "xyzzy", input: {text: "@ana xyzzy #xyzzy",
		media: {kind: IMAGE, url: "https://example.com/xyzzy", altText: "xyzzy"}}) { post { id } } }`).Get("post.id").Str
	leaver.Post(marker, V{"draft": true})
	leaver.Delete(leaver.Post(marker))
	leaver.PostMany(210, marker) // more than one batch
	leaver.CreateCommunity(marker, false)
	ana.Save(post)
	ana.Like(post)
	ben.Like(root)
	leaver.Like(root)
	leaver.Repost(root)
	leaver.View(root)
	leaver.SaveTo(leaver.NewFolder(marker), root)
	leaver.Edit(reply, V{"text": marker + " again", "contentWarning": marker, "attributes": V{marker: 1}})
	leaver.MuteWord(marker, true)
	leaver.MuteThread(post, true)
	leaver.Report(root, "SPAM", marker)
	ben.Report(leaver.ID, "SPAM", "about "+marker)
	bensClub := ben.CreateCommunity("bens", true)
	ben.Invite(bensClub, leaver, true)
	app.Admin().Resolve(ben.Report(leaver.Post(marker), "SPAM", ""), "TAKE_DOWN", "it says "+marker)
	ben.Ban(ben.CreateCommunity("closed", false), leaver, true)
	app.StartWorkers()
	leaver.Export()
	app.CatchUp()
	require.ElementsMatch(t, everySurface, ana.At(app.ServeWithFactsOf(leaver, post)).SurfacesShowing(post, marker))
	require.Equal(t, []string{"mongo", "redis", "search"}, app.DerivedStoresHolding(marker))
	require.ElementsMatch(t, []string{"communities", "favorite_folders", "idempotency_keys", "moderation_actions", "muted_words", "post_versions", "posts", "report_filings", "users"},
		tablesHolding(app, marker))

	app.StopWorkers()
	leaver.DeleteAccount()
	require.Empty(t, ana.SurfacesShowing(post, marker))
	require.Empty(t, ana.FindUsers(marker))
	require.False(t, leaver.Do(`{ me { id } }`).IsObject())
	require.Equal(t, 1, ana.Unread(), "the like that ben shares")

	// One worker gets one step in before it dies, and the next takes over.
	_, err := erasure.Eraser{DB: app.Stores().Main}.EraseAccount(t.Context(), leaver.Number())
	require.NoError(t, err)
	app.StartWorkers()
	app.Eventually("the erasure is done", func() bool { return app.Number(`SELECT count(*) FROM erasures`) == 0 })
	app.Publish(app.History()...)
	app.CatchUp()
	require.Empty(t, tablesHolding(app, marker))
	require.Empty(t, app.DerivedStoresHolding(marker))
	for _, table := range []string{"muted_threads", "community_invitations", "sanctions", "account_exports"} {
		require.Zero(t, app.Number(`SELECT count(*) FROM `+table), table)
	}
	require.Zero(t, app.Number(`SELECT count(*) FROM report_filings WHERE reporter_id = $1`, leaver.Number()))
	require.Equal(t, []string{`["root",1]`, `[null,1]`}, summary("[evidence,reporterCount]", app.Admin().Queue(nil)...), "what they reported stays in the queue")

	require.JSONEq(t, `{"likeCount": 1, "replyCount": 0, "repostCount": 0, "author": {"followerCount": 0, "followingCount": 0}}`,
		ana.Do(`query($id: ID!) { post(id: $id) { likeCount replyCount repostCount author { followerCount followingCount } } }`, V{"id": root}).Raw)
	require.Equal(t, "root(DELETED(below))", outline(ana.Client, root))
	require.Equal(t, []string{"LIKE", "1"}, apptest.Strings("[kind,actorCount]", ana.Inbox()...))
	require.Equal(t, 1, ana.Unread())
	require.Empty(t, handles(ben.Client, `mutedUsers(%s`, ""))
	require.Empty(t, app.SignUp(marker).Favorites(), "the same subject can start anew, under its handle")

	app.Exec(`UPDATE favorites SET removed_at = removed_at - interval '8 days'; UPDATE notifications SET removed_at = removed_at - interval '8 days'`)
	app.RunNow("expire_rows")
	app.Eventually("the last ids are gone", func() bool {
		return app.Number(`SELECT (SELECT count(*) FROM favorites WHERE user_id = $1) + (SELECT count(*) FROM notifications WHERE recipient_id = $1)`, leaver.Number()) == 0
	})
}

func TestWhatADeletedAccountOwned(t *testing.T) {
	app := apptest.Start(t)
	owner, member, moderator := app.SignUp("owner"), app.SignUp("member"), app.SignUp("moderator")
	shop, withModerator, without := owner.OpenShop("UTC"), owner.CreateCommunity("one", false), owner.CreateCommunity("two", false)
	for _, club := range []string{withModerator, without} {
		member.Join(club)
		moderator.Join(club)
	}
	owner.Appoint(withModerator, moderator, "MODERATOR")
	expectRefusals(app, owner.Client, []refusal{{change("deleteAccount"), "CONFLICT", ""}})

	owner.Do(setMember, V{"id": shop.ID, "user": member.ID, "role": "OWNER"})
	owner.DeleteAccount()
	require.Equal(t, []string{"member", "MEMBER", "moderator", "OWNER"}, members(member, "one"))
	require.Equal(t, []string{"member", "OWNER", "moderator", "MEMBER"}, members(member, "two"))
	require.Equal(t, []string{member.ID}, member.List(`merchant(id: "`+shop.ID+`") { members(%s }`, "members", `node { userId }`, "node.userId"))
}

func TestOnlyExpiredRowsAreRemoved(t *testing.T) {
	app, ana, ben := startWithAnaAndBen(t)
	shop := ana.OpenShop("UTC")
	round := func() (trashed string) {
		post := ana.Do(`mutation($key: String) { createPost(input: {text: "@ben sloe"}, idempotencyKey: $key) { post { id } } }`,
			V{"key": rand.Text()}).Get("post.id").Str
		ben.Repost(post)
		app.Record(shop.Bill(post))
		app.Settle()
		ben.Unrepost(post)
		ana.Delete(post)
		app.Settle() // by when both notifications have arrived, and lapsed
		return post
	}
	old := round()
	app.AwaitFirstJobRuns() // or one could prune while the events are counted
	for _, database := range app.Stores().Databases {
		_, err := database.Exec(t.Context(), `UPDATE outbox SET created_at = now() - interval '8 days', sent_at = now() - interval '8 days'`)
		require.NoError(t, err)
	}
	app.Exec(`UPDATE posts SET trashed_at = now() - interval '31 days'; UPDATE idempotency_keys SET expires_at = now();
		UPDATE inbox_changes SET created_at = now() - interval '8 days'; UPDATE reposts SET ended_at = now() - interval '2 days'`)
	before := len(app.History())
	recent := round()
	recentEvents := len(app.History()) - before

	app.RunNow("expire_rows", "prune_outboxes")
	for table, left := range map[string]int{"idempotency_keys": 1, "inbox_changes": 4, "reposts": 1, "posts WHERE text <> ''": 1} {
		app.Eventually(table+" is pruned", func() bool { return app.Number(`SELECT count(*) FROM `+table) == left })
	}
	app.Eventually("every outbox is pruned", func() bool { return len(app.History()) == recentEvents+1 })
	require.Equal(t, "NOT_FOUND", ana.Try(change(`restorePost(id: "`+old+`")`)).Code())
	require.False(t, ana.Sees(old))
	ana.Restore(recent)
}
