package e2e

import (
	"strings"
	"testing"

	"github.com/bradenaw/juniper/xslices"
	"github.com/stretchr/testify/require"

	"github.com/refract/refract/e2e/apptest"
)

func TestTogglingALikeNotifiesOnce(t *testing.T) {
	app, ana, ben := startWithAnaAndBen(t)
	post := ana.Post("hello @ana")
	ana.Like(post)
	ben.Like(post)
	app.Settle("notify")
	require.Equal(t, 1, ana.Unread())
	for range 10 {
		ben.Unlike(post)
		ben.Like(post)
		app.Settle("notify")
	}
	app.CatchUp()
	require.Equal(t, []string{"LIKE", "1"}, apptest.Strings("[kind,actorCount]", ana.Inbox()...))
	require.EqualValues(t, 2, ana.Open(post).Get("likeCount").Int())

	ana.ReadAll()
	ben.Unlike(post)
	ben.Like(post)
	app.CatchUp()
	require.Zero(t, ana.Unread())
}

func TestLikesShareANotificationUntilItIsRead(t *testing.T) {
	app, ana := startWithAna(t)
	post := ana.Post(strings.Repeat("长", 130))
	fans := xslices.Map([]string{"a", "b", "c", "d", "e"}, app.SignUp)
	for _, fan := range fans[:4] {
		fan.Like(post)
	}
	app.CatchUp()
	group := ana.Inbox()[0]
	require.JSONEq(t, `[4, ["d", "c", "b"], "`+post+`"]`, group.Get("[actorCount,actors.#.handle,target.id]").Raw)
	require.Equal(t, strings.Repeat("长", 120)+"…", group.Get("excerpt").Str)

	ana.Do(`mutation($id: ID!) { markNotificationsRead(ids: [$id, $id]) { badge { id } } }`, V{"id": group.Get("id").Str})
	fans[4].Like(post)
	app.CatchUp()
	require.Equal(t, []string{"1", "false", "4", "true"}, apptest.Strings("[actorCount,isRead]", ana.Inbox()...))

	app.StopWorkers()
	fans[3].Block(ana)
	ana.Mute(fans[4])
	ana.Delete(post)
	require.Len(t, ana.Inbox(), 1)
	require.JSONEq(t, `[3, ["c", "b", "a"], "DELETED", null]`, ana.Inbox()[0].Get("[actorCount,actors.#.handle,target.reason,excerpt]").Raw)
	require.Zero(t, ana.Unread())
}

func TestEachCauseInABatchIsCheckedSeparately(t *testing.T) {
	app, ana, ben := startWithAnaAndBen(t)
	early, late, fickle, muted, gone := app.SignUp("early"), app.SignUp("late"), app.SignUp("fickle"), app.SignUp("muted"), app.SignUp("gone")
	joined, opened := ana.Post("its group is there already"), ben.Post("its group is not")
	ben.Like(joined)
	ana.Mute(muted)
	app.CatchUp()

	app.StopWorkers()
	for _, fan := range []*apptest.Person{early, fickle, muted, gone, late} {
		fan.Like(joined)
		fan.Like(opened)
	}
	fickle.Unlike(joined)
	gone.DeleteAccount()
	mentions := early.PostMany(70, "@ana @ben") // more than one transaction takes
	early.Post("@ana @ben", V{"visibility": "FOLLOWERS"})
	app.StartWorkers()
	app.CatchUp()
	app.Publish(app.History()...)
	app.CatchUp()

	for person, group := range map[*apptest.Person]string{
		ana: `[3, ["late", "early", "ben"], "` + joined + `"]`, ben: `[4, ["late", "muted", "fickle"], "` + opened + `"]`,
	} {
		likes := person.List("inbox(kinds: [LIKE] %s", "", `node { actorCount actors { handle } target { ... on Post { id } } }`, "node.[actorCount,actors.#.handle,target.id].@tostr")
		require.Len(t, likes, 1)
		require.JSONEq(t, group, likes[0])
		require.ElementsMatch(t, mentions, person.List("inbox(kinds: [MENTION] %s", "", `node { target { ... on Post { id } } }`, "node.target.id"))
		require.Equal(t, 1+len(mentions), person.Unread())
	}
	app.RequireNoDrift()
}

func TestALockedInboxDelaysNoOtherInbox(t *testing.T) {
	app := apptest.Start(t)
	ana, busy, cy, ben := app.SignUp("ana"), app.SignUp("busy"), app.SignUp("cy"), app.SignUp("ben")
	app.Holding(`SELECT FROM inboxes WHERE user_id = (SELECT id FROM users WHERE handle = 'busy') FOR UPDATE`, func() {
		ben.Post("@ana @busy @cy")
		app.Eventually("the others are notified", func() bool { return ana.Unread() == 1 && cy.Unread() == 1 })
		ana.ReadAll()
	})
	app.CatchUp()
	require.Equal(t, []int{0, 1, 1}, []int{ana.Unread(), busy.Unread(), cy.Unread()})
}

func TestWhatWasSilencedStaysSilent(t *testing.T) {
	app, ana, ben := startWithAnaAndBen(t)
	ana.Mute(ben)
	post := ben.Post("@ana psst")
	ben.Follow(ana)
	app.CatchUp()
	ana.Unmute(ben)
	ben.Edit(post, V{"text": "@ana psst!"})
	app.Publish(app.History()...)
	app.CatchUp()
	require.Empty(t, ana.Inbox())

	draft := ben.Post("@ana soon", V{"draft": true})
	app.CatchUp()
	require.Empty(t, ana.Inbox())
	ben.Publish(draft)
	app.CatchUp()
	require.Equal(t, []string{"MENTION", draft}, apptest.Strings("[kind,target.id]", ana.Inbox()...))
}

func TestMarkingReadUpToACursorSparesWhatCameAfter(t *testing.T) {
	app, ana, ben, cy := startWithAnaBenAndCy(t)
	post := ana.Post("hello")
	ben.Like(post)
	ben.Follow(ana)
	app.CatchUp()
	seen := ana.Do(apptest.InboxQuery).Get("deltaCursor").Str
	cy.Like(post)
	app.CatchUp()

	ana.Do(`mutation($upTo: String) { markAllNotificationsRead(upTo: $upTo) { badge { id } } }`, V{"upTo": seen})
	require.Equal(t, []string{"LIKE", "false", "FOLLOW", "true"}, apptest.Strings("[kind,isRead]", ana.Inbox()...))
	require.Equal(t, 1, ana.Unread())
}

func TestAMentionOutOfSightNotifiesOnlyAfterAnEdit(t *testing.T) {
	app, ana, ben := startWithAnaAndBen(t)
	post := ben.Post("@ana", V{"visibility": "FOLLOWERS"})
	app.CatchUp()
	ana.Follow(ben)
	app.Publish(app.History()...)
	app.CatchUp()
	require.Zero(t, ana.Unread(), "a replay changes no count")
	ben.Edit(post, V{"visibility": "PUBLIC"})
	app.CatchUp()
	require.Equal(t, 1, ana.Unread())
}

func TestInboxFiltersAndDismissal(t *testing.T) {
	app, ana, ben := startWithAnaAndBen(t)
	post := ana.Post("hello")
	ben.Like(post)
	ben.Follow(ana)
	app.CatchUp()
	ana.ReadAll()
	ben.Reply(post, "@ana one notification for this")
	ben.Repost(post)
	ben.Post("@ana")
	app.CatchUp()
	app.StopWorkers()
	mention := ana.Inbox()[0].Get("id").Str
	ana.Call("dismissNotification", "id", mention)
	ana.Call("dismissNotification", "id", mention)

	for _, source := range []string{"OWNER", "PROJECTION"} {
		require.Equal(t, source, ana.Do(apptest.InboxQuery).Get("scan.source").Str)
		for arguments, want := range map[string][]string{
			`kinds: []`: {"REPOST", "REPLY", "FOLLOW", "LIKE"}, `unreadOnly: true`: {"REPOST", "REPLY"},
			`kinds: [LIKE, REPLY, QUOTE]`: {"REPLY", "LIKE"}, `kinds: [LIKE, REPLY], unreadOnly: true`: {"REPLY"},
		} {
			require.Equal(t, want, ana.List("inbox("+arguments+" %s", "", `node { kind }`, "node.kind"), "%s from %s", arguments, source)
		}
		require.Equal(t, 2, ana.Unread())
		app.StopWorkers()
		app.Rewind()
		app.StartWorkers()
		app.CatchUp()
	}
}
