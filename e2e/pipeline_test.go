package e2e

import (
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/bradenaw/juniper/xslices"
	"github.com/stretchr/testify/require"

	"github.com/refract/refract/e2e/apptest"
	"github.com/refract/refract/internal/event"
	"github.com/refract/refract/internal/fault"
	"github.com/refract/refract/internal/store/docstore"
)

// busyWorld makes one of every kind of write, waits for the projections, and returns a function that reads every screen.
func busyWorld(app *apptest.App) (screens func() []string) {
	ana, ben, cy := app.SignUp("ana"), app.SignUp("ben"), app.SignUp("cy")
	cy.UpdateProfile(V{"isPrivate": true})
	ben.Follow(ana)
	ana.Follow(ben)
	ana.Follow(cy)
	app.Settle()
	cy.Accept(ana)
	post, gone := ana.Post("@ben mango one"), ben.Post("@ana mango two")
	for _, person := range []*apptest.Person{ben, cy} {
		person.Like(post)
		person.Save(post)
	}
	ana.Save(gone)
	app.Settle()
	ana.Edit(post, V{"text": "@ben @cy mango three"})
	ben.Delete(gone)
	cy.Unsave(post)
	ben.ReadAll()
	ana.Mute(cy)
	ana.Unmute(cy)
	shop := ana.OpenShop("UTC")
	app.Record(shop.Bill("a"), shop.Bill("b"))
	app.Record(shop.Bill("a", V{"revision": 2, "gross": "7.00"}))
	app.CatchUp()
	return func() (answers []string) {
		for _, person := range []*apptest.Person{ana, ben, cy} {
			answers = append(answers, person.Do(apptest.FeedQuery).Get("edges.#.node").Raw, person.Do(apptest.SearchQuery, V{"query": "mango"}).Raw,
				person.Do(apptest.InboxQuery).Raw, person.Do(apptest.FavoritesQuery).Raw, person.Do(`{ inboxBadge { unreadCount } }`).Raw)
		}
		return slices.Concat(answers, ben.FindUsers("ana"), []string{shop.Bills()[0].Raw}, shop.Summary("2026-05-01", "2026-05-01", "DAY"))
	}
}

// Guarantee P4.
func TestRepeatedAndReorderedEventsChangeNothing(t *testing.T) {
	app := apptest.Start(t)
	screens := busyWorld(app)
	before := screens()

	events := slices.Repeat(app.History(), 3)
	rand.New(rand.NewPCG(4, 4)).Shuffle(len(events), func(i, j int) { events[i], events[j] = events[j], events[i] })
	app.Publish(events...)
	app.CatchUp()
	require.Equal(t, before, screens())
	require.Zero(t, app.Number(`SELECT count(*) FROM dead_letters`))
}

func TestEventsThatFirstArriveInReverse(t *testing.T) {
	app, ana, ben := startWithAnaAndBen(t)
	app.CatchUp()
	app.StopWorkers()
	post := ana.Post("lychee")
	ana.Edit(post, V{"text": "longan"})
	ben.Like(post)
	ben.Unlike(post)
	ben.Follow(ana)
	ben.Save(post)

	app.Exec(`UPDATE outbox SET sent_at = now()`)
	events := app.History()
	slices.Reverse(events)
	app.Publish(events...)
	app.StartWorkers()
	app.CatchUp()
	require.Equal(t, []string{post}, ben.Find("longan"))
	require.Equal(t, []string{"FOLLOW"}, apptest.Strings("kind", ana.Inbox()...), "a like that was taken back notifies nobody")
	require.Equal(t, "PROJECTION", ben.Do(apptest.FavoritesQuery).Get("scan.source").Str)
}

func TestWorkersThatDieBeforeTheyRecordTheirProgress(t *testing.T) {
	app := apptest.Start(t)
	screens := busyWorld(app)
	before := screens()

	// The consumers wrote and never committed. The relay published, and never marked or gave back its lease.
	app.StopWorkers()
	app.Rewind()
	app.Exec(`UPDATE outbox SET sent_at = NULL, leased_until = now() + interval '200 milliseconds'`)
	app.StartWorkers()
	app.CatchUp()
	require.Equal(t, before, screens())
}

func TestAnEventThatCommitsLateIsDelivered(t *testing.T) {
	app, ana := startWithAna(t)
	post := ana.Post("early")
	app.CatchUp()

	app.Holding(`
			WITH edit AS (UPDATE posts SET text = 'belated', version = version + 1)
			INSERT INTO outbox (topic, aggregate_id, envelope, level, created_at)
			SELECT topic, aggregate_id, envelope, level, now() - interval '1 minute' FROM outbox WHERE aggregate_id = '`+post+`'`, func() {
		app.Exec(`SELECT setval(pg_get_serial_sequence('outbox', 'id'), 5000)`) // far past what the relay takes for the outbox's end
		overtaking := ana.Post("overtaking")
		app.CatchUp()
		require.Equal(t, []string{overtaking}, ana.Find("overtaking"))
	})
	app.CatchUp()
	require.Equal(t, []string{post}, ana.Find("belated"))
}

func TestABatchThatTimesOutIsHalved(t *testing.T) {
	app, shop := startWithShop(t)
	app.CatchUp()
	app.StopWorkers()
	// A worker's statement may take a second, and eight bills take longer.
	app.Settings.StoreTimeout = 50 * time.Millisecond
	app.InBillDatabases(`CREATE FUNCTION dawdle() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM pg_sleep(0.15); RETURN NEW; END'`)
	app.InBillDatabases(`CREATE TRIGGER dawdle BEFORE INSERT ON bills FOR EACH ROW EXECUTE FUNCTION dawdle()`)
	trades := strings.Split("abcdefgh", "")
	app.Send(event.BillIngest, xslices.Map(trades, func(trade string) V { return shop.Bill(trade) })...)

	app.StartWorkers()
	app.CatchUp()
	require.ElementsMatch(t, trades, shop.Trades())
	require.Zero(t, app.Number(`SELECT count(*) FROM dead_letters`))
}

func TestALateCommitDoesNotUndoAnotherWorkersProgress(t *testing.T) {
	app, ana := startWithAna(t)
	app.CatchUp()
	lags := func() map[string]int64 { return app.Stores().Health(t.Context()).Lags }
	app.StopWorkers()
	app.Stop("mongo")
	ana.PostMany(8, "in the batch that waits")
	app.StartWorkers()
	app.Eventually("the first worker is at work", func() bool { now := lags(); return now["post_cards_g1"] == 8 && now["post_search_g1"] == 0 })
	ana.PostMany(8, "later")
	app.Eventually("all are on the topic", func() bool { return lags()["post_cards_g1"] == 16 })

	app.AddWorker(apptest.Option{"MONGO_URL": app.Direct()["REFRACT_MONGO_URL"]})
	app.Eventually("the second has taken over a partition", func() bool { return lags()["post_cards_g1"] < 16 })
	app.Restore("mongo")
	app.CatchUp()
	app.RequireNoDrift()
}

func TestOnlyTheSearchEngineCanRejectADocument(t *testing.T) {
	app := apptest.Start(t)
	app.CatchUp()
	doc := []docstore.Doc{{ID: "post_1", Version: 1, Body: V{"id": "no number"}}}
	_, err := app.Stores().Elastic.Index(docstore.Layout{Name: "post_search"}, nil).Put(t.Context(), doc)
	require.ErrorIs(t, err, docstore.ErrRejected)

	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, "plain HTTP was sent to an HTTPS port", http.StatusBadRequest)
	}))
	defer proxy.Close()
	misconfigured, err := docstore.OpenElastic(proxy.URL, "", "any", 1, time.Minute, &docstore.Pointers{})
	require.NoError(t, err)
	defer misconfigured.Close()
	_, err = misconfigured.Index(docstore.Layout{Name: "any"}, nil).Put(t.Context(), doc)
	require.True(t, fault.Is(err, fault.CodeUnavailable), err)
}

func TestABadEventIsParkedOnceAndTheNextIsHandled(t *testing.T) {
	app, ana := startWithAna(t)
	post := ana.Post("before")
	app.CatchUp()
	app.StopWorkers()
	good := app.History()[1].Value
	bad := []string{
		"{not json \x00\xff", "",
		strings.Replace(good, `"payloadVersion":1`, `"payloadVersion":2`, 1),
		strings.Replace(good, post, "merchant_1", 1),
	}
	for _, value := range bad {
		app.Publish(apptest.Message{Topic: event.Posts, Key: post, Value: value})
	}
	ana.Edit(post, V{"text": "after"})

	for range 2 {
		app.StartWorkers()
		app.CatchUp()
		require.Equal(t, []string{post}, ana.Find("after"))
		require.Equal(t, len(bad), app.Number(`SELECT count(*) FROM dead_letters`))
		app.StopWorkers()
		app.Rewind()
	}
}

func TestWipedStoresAreBackfilled(t *testing.T) {
	app := apptest.Start(t)
	screens := busyWorld(app)
	before := screens()

	app.StopWorkers()
	for _, store := range []string{"mongo", "search", "redis"} {
		app.Wipe(store)
	}
	require.Equal(t, "UNAVAILABLE", app.Anonymous().Try(apptest.SearchQuery, V{"query": "mango"}).Code())
	require.Len(t, app.Caller("ben").Do(apptest.FavoritesQuery).Get("edges").Array(), 1)

	app.StartWorkers()
	app.CatchUp()
	require.Equal(t, before, screens())

	app.Wipe("kafka")
	post := app.SignUp("dee").Post("tamarind")
	app.Eventually("events flow again", func() bool { return slices.Equal(app.Anonymous().Find("tamarind"), []string{post}) })
}
