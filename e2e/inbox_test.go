package e2e

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/refract/refract/e2e/apptest"
	"github.com/refract/refract/internal/each"
)

func TestTogglingALikeNotifiesOnce(t *testing.T) {
	app := apptest.Start(t)
	ana, ben := app.SignUp("ana"), app.SignUp("ben")
	post := ana.Post("hello @ana")
	ana.Like(post)
	for range 10 {
		ben.Like(post)
		app.Settle("notify")
		ben.Unlike(post)
		ben.Like(post)
	}
	app.CatchUp()
	require.Equal(t, []string{"LIKE", "1"}, apptest.Strings("[kind,actorCount]", ana.Inbox()...))
	require.Equal(t, 1, ana.Unread())
	require.EqualValues(t, 2, ana.Open(post).Get("likeCount").Int())

	ana.ReadAll()
	ben.Unlike(post)
	ben.Like(post)
	app.CatchUp()
	require.Zero(t, ana.Unread())
}

func TestLikesShareANotificationUntilItIsRead(t *testing.T) {
	app := apptest.Start(t)
	ana := app.SignUp("ana")
	post := ana.Post(strings.Repeat("长", 130))
	fans := each.To([]string{"a", "b", "c", "d", "e"}, app.SignUp)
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

func TestWhatWasSilencedStaysSilent(t *testing.T) {
	app := apptest.Start(t)
	ana, ben := app.SignUp("ana"), app.SignUp("ben")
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
	app := apptest.Start(t)
	ana, ben, cy := app.SignUp("ana"), app.SignUp("ben"), app.SignUp("cy")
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

func TestDeltasArriveAndResume(t *testing.T) {
	for name, subscribe := range apptest.Transports {
		t.Run(name, func(t *testing.T) {
			app := apptest.Start(t)
			ana, ben, cy := app.SignUp("ana"), app.SignUp("ben"), app.SignUp("cy")
			post := ana.Post("first text")
			const summary = "[kind,badge.unreadCount,notification.actorCount,notification.excerpt,notification.target.text]"
			stream := subscribe(ana.Client, nil)
			require.JSONEq(t, `["SYNC", 0]`, stream.Next().Get(summary).Raw)

			ben.Like(post)
			require.JSONEq(t, `["UPSERTED", 1, 1, "first text", "first text"]`, stream.Next().Get(summary).Raw)
			ana.Edit(post, V{"text": "second text"})
			cy.Like(post)
			last := stream.Next()
			require.JSONEq(t, `["UPSERTED", 1, 2, "second text", "second text"]`, last.Get(summary).Raw)

			stream.Close()
			ana.ReadAll()
			cy.Follow(ana)
			app.Settle()
			ana.Block(cy)
			stream = subscribe(ana.At(app.Serve()).Client, last.Get("cursor").Str)
			read := stream.Next()
			require.JSONEq(t, `["READ", 0]`, read.Get(summary).Raw)
			require.Equal(t, last.Get("notificationIds").Raw, read.Get("notificationIds").Raw)
			require.JSONEq(t, `["REMOVED", 1]`, stream.Next().Get(summary).Raw, "a replay shows nothing that is hidden now")
			require.JSONEq(t, `["REMOVED", 0]`, stream.Next().Get(summary).Raw)
			require.JSONEq(t, `["UPSERTED", 0, 1, "second text", "second text"]`, stream.Next().Get(summary).Raw)

			require.Equal(t, "BAD_CURSOR", subscribe(ben.Client, last.Get("cursor").Str).Reply().Code())
			require.Equal(t, "UNAUTHENTICATED", subscribe(app.Anonymous(), nil).Reply().Code())
		})
	}
}

func TestEachDeltaPassesTheGateAnew(t *testing.T) {
	app := apptest.Start(t)
	ana, ben, cy, dee := app.SignUp("ana"), app.SignUp("ben"), app.SignUp("cy"), app.SignUp("dee")
	post := ana.Post("with @dee")
	socket := ana.SubscribeTo(`subscription { inboxChanged { notification { target { ... on Post { mentions { user { handle } } } } } } }`, nil)
	socket.Next()
	ben.Like(post)
	require.Equal(t, `{"handle":"dee"}`, socket.Next().Get("notification.target.mentions.0.user").Raw)
	dee.Block(ana)
	cy.Like(post)
	require.Equal(t, "null", socket.Next().Get("notification.target.mentions.0.user").Raw)
}

func TestDeltasArriveWithoutRedis(t *testing.T) {
	app := apptest.Start(t)
	ana, ben := app.SignUp("ana"), app.SignUp("ben")
	app.Stop("redis")
	stream := ana.Subscribe(nil)
	stream.Next()
	ben.Follow(ana)
	require.Equal(t, "FOLLOW", stream.Next().Get("notification.kind").Str)
}

func TestACursorOlderThanTheLogStartsWithASync(t *testing.T) {
	app := apptest.Start(t)
	ana, ben := app.SignUp("ana"), app.SignUp("ben")
	cursor := ana.Do(apptest.InboxQuery).Get("deltaCursor").Str
	ben.PostMany(2, "@ana")
	app.Settle()
	app.Exec(`DELETE FROM inbox_changes WHERE revision = 1`)
	require.JSONEq(t, `["SYNC", [], 2]`, ana.Subscribe(cursor).Next().Get("[kind,notificationIds,badge.unreadCount]").Raw)
}

func TestAStreamEndsWithItsToken(t *testing.T) {
	app := apptest.Start(t)
	app.SignUp("ana")
	brief := app.CallerUntil(time.Now().Add(3*time.Second), "ana")
	socket, events := brief.Subscribe(nil), brief.SubscribeBySSE(nil)
	require.Equal(t, 4403, socket.AwaitEnd())
	events.AwaitEnd()

	forged := app.Caller("ana")
	forged.Token += "x"
	require.Equal(t, 4401, forged.Subscribe(nil).AwaitEnd())
}
