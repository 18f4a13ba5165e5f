package e2e

import (
	"context"
	"fmt"
	"maps"
	"runtime/pprof"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/samber/lo"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/refract/refract/e2e/apptest"
)

func TestDeltasArriveAndResume(t *testing.T) {
	for name, subscribe := range apptest.Transports {
		t.Run(name, func(t *testing.T) {
			app, ana, ben, cy := startWithAnaBenAndCy(t)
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
	app, ana, ben := startWithAnaAndBen(t)
	app.Stop("redis")
	stream := ana.Subscribe(nil)
	stream.Next()
	ben.Follow(ana)
	require.Equal(t, "FOLLOW", stream.Next().Get("notification.kind").Str)
}

func TestACursorOlderThanTheLogStartsWithASync(t *testing.T) {
	app, ana, ben := startWithAnaAndBen(t)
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

func TestAPhoneThatSleptThroughFiftyNotificationsCatchesUpElsewhere(t *testing.T) {
	app, ana, ben, cy := startWithAnaBenAndCy(t)
	post := ana.Post("hello")
	ben.Like(post)
	app.CatchUp()
	page := ana.Do(apptest.InboxQuery)
	byID := func(notifications []gjson.Result) map[string]string {
		held := map[string]string{}
		for _, notification := range notifications {
			held[notification.Get("id").Str] = notification.Get("[kind,isRead,actorCount,excerpt]").Raw
		}
		return held
	}
	phone := byID(page.Get("edges.#.node").Array())

	ben.PostMany(25, "@ana")
	cy.Like(post)
	app.Settle()
	ana.ReadAll()
	cy.PostMany(5, "@ana")
	ben.PostMany(20, "@ana")
	app.Settle()
	ana.Call("dismissNotification", "id", ana.Inbox()[10].Get("id").Str)
	ana.Mute(cy)

	latest := ana.Do(apptest.InboxQuery).Get("deltaCursor").Str
	stream := ana.At(app.Serve()).Subscribe(page.Get("deltaCursor").Str)
	for delta := (gjson.Result{}); delta.Get("cursor").Str != latest; {
		delta = stream.Next()
		for _, id := range apptest.Strings("notificationIds", delta) {
			switch delta.Get("kind").Str {
			case "UPSERTED":
				maps.Copy(phone, byID([]gjson.Result{delta.Get("notification")}))
			case "READ":
				if held, ok := phone[id]; ok {
					phone[id] = strings.Replace(held, "false", "true", 1)
				}
			case "REMOVED":
				delete(phone, id)
			}
		}
	}
	require.Len(t, phone, 45)
	require.Equal(t, byID(ana.Inbox()), phone)
}

// inboxStreams counts the goroutines that serve inbox streams under a profiler label.
func inboxStreams(label string) (count int) {
	var dump strings.Builder
	_ = pprof.Lookup("goroutine").WriteTo(&dump, 1)
	_, stacks, _ := strings.Cut(dump.String(), "\n")
	for stack := range strings.SplitSeq(stacks, "\n\n") {
		if strings.Contains(stack, label) && strings.Contains(stack, "ResolveFieldStream") {
			same, _, _ := strings.Cut(stack, " ")
			goroutines, _ := strconv.Atoi(same)
			count += goroutines
		}
	}
	return count
}

func TestASubscriberWhoStopsReadingIsDroppedAndDelaysNobody(t *testing.T) {
	app, ana, ben := startWithAnaAndBen(t)
	var server string
	pprof.Do(t.Context(), pprof.Labels("test", t.Name()), func(context.Context) { server = app.Serve() })
	ana = ana.At(server)

	// Each delta is some megabytes, which soon fills the socket's buffers.
	copies := strings.Join(lo.Times(40, func(i int) string { return fmt.Sprintf("t%d: text", i) }), " ")
	heavy := `subscription { inboxChanged { notification { target { ... on Post { ` + copies + `} } } } }`
	ana.Dial(t.Context(), heavy, nil)
	ana.OpenEvents(t.Context(), heavy, nil)
	awake := ana.Subscribe(nil)
	awake.Next()
	app.Eventually("the stalled streams have started", func() bool { return inboxStreams(t.Name()) == 3 })

	for range 8 {
		ben.Post("@ana " + strings.Repeat("👨‍👩‍👧‍👦", 2000))
		require.Equal(t, "UPSERTED", awake.Next().Get("kind").Str)
	}
	app.Eventually("the stalled streams have ended", func() bool { return inboxStreams(t.Name()) == 1 })
	ben.Follow(ana)
	require.Equal(t, "FOLLOW", awake.Next().Get("notification.kind").Str)
}

func TestADeltaDoesNotCallReadWhatMayBeUnreadAgain(t *testing.T) {
	app, ana, ben := startWithAnaAndBen(t)
	post, cursor := ana.Post("hello"), ana.Do(`{ inbox { deltaCursor } }`).Get("deltaCursor").Str
	ben.Like(post)
	app.CatchUp()
	app.StopWorkers()
	ben.Unlike(post)
	shown := ana.Subscribe(cursor).Next()
	ben.Like(post)
	app.StartWorkers()
	app.CatchUp()
	require.Equal(t, 1, ana.Unread())
	require.JSONEq(t, `["UPSERTED", false]`, shown.Get("[kind,notification.isRead]").Raw)
}

func TestAGroupLapsesWhenItsLastLiveActorIsMuted(t *testing.T) {
	app, ana, ben, cy := startWithAnaBenAndCy(t)
	post := ana.Post("hello")
	ben.Like(post)
	cy.Like(post)
	app.CatchUp()
	ben.Unlike(post)
	app.CatchUp()
	require.Equal(t, 1, ana.Unread())
	stream := ana.Subscribe(ana.Do(`{ inbox { deltaCursor } }`).Get("deltaCursor").Str)

	ana.Mute(cy)
	app.CatchUp()
	ben.Like(post)
	require.Zero(t, ana.Unread(), "it stays read")
	require.Equal(t, "UPSERTED", stream.Next().Get("kind").Str)
	require.JSONEq(t, `["READ", 0]`, stream.Next().Get("[kind,badge.unreadCount]").Raw)
}
