package e2e

import (
	"maps"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/samber/lo"
	"github.com/samber/lo/parallel"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/refract/refract/e2e/apptest"
	"github.com/refract/refract/internal/auth"
	"github.com/refract/refract/internal/page"
	"github.com/refract/refract/projections/inbox"
)

// Guarantee P5. A surface that a row does not name must answer exactly as before.
var outages = []struct {
	store   string
	derived bool
	// degraded holds the source that each affected surface must report, or UNAVAILABLE.
	degraded map[string]string
}{
	{store: "mongo", derived: true, degraded: map[string]string{"inbox": "OWNER", "favorites": "OWNER", "for you": apptest.Unavailable}},
	{store: "search", derived: true, degraded: map[string]string{
		"post search": apptest.Unavailable, "user search": apptest.Unavailable, "suggestions": apptest.Unavailable, "community search": apptest.Unavailable,
		"bills": `["DATABASE",false]`,
	}},
	{store: "redis", derived: true},
	{store: "kafka", derived: true},
	{store: "bills-1", degraded: map[string]string{
		"bills": `["SEARCH_INDEX",true]`, "summary": apptest.Unavailable, "reconciliation": apptest.Unavailable, "record": apptest.Unavailable,
	}},
	{store: "bills-2"},
	{store: "postgres"},
}

func TestEveryOutageOnEverySurface(t *testing.T) {
	app := apptest.Start(t)
	world := app.Populate()
	require.Equal(t, "bills-1", world.Shop.Database(time.May))
	healthy := world.AskAll(app.URL)
	for name, answer := range healthy {
		require.NotRegexp(t, `UNAVAILABLE|errors|\[\]|null`, strings.NewReplacer(`"excerpt":null`, "", `"actors":[]`, "").Replace(answer.Content), name)
	}
	app.StopWorkers()

	for _, outage := range outages {
		want := maps.Clone(healthy)
		for name, answer := range healthy {
			if degraded := outage.degraded[name]; degraded == apptest.Unavailable || outage.store == "postgres" {
				want[name] = apptest.Answer{Content: apptest.Unavailable}
			} else if degraded != "" {
				want[name] = apptest.Answer{Content: answer.Content, Source: degraded}
			}
		}
		faults := map[string]func(string){"stopped": app.Stop, "frozen": app.Freeze}
		if outage.derived {
			faults["wiped"] = app.Wipe
		}
		for fault, cause := range faults {
			app.Run(outage.store+" is "+fault, func(t *testing.T) {
				// No cache may hide the outage: Redis is empty, and the server starts while the store is down.
				app.Wipe("redis")
				cause(outage.store)
				server, stop := app.ServeUntil(apptest.Option{"STORE_TIMEOUT": "1s", "OWNER_FALLBACKS": "100"})
				defer stop()
				assert.Equal(t, want, askUntilSteady(world, server, want))
				assert.Equal(t, outage.store != "postgres", app.Status(server+"/readyz") == http.StatusOK)

				if app.Restore(outage.store); fault == "wiped" {
					app.StartWorkers()
					defer app.StopWorkers()
				}
				app.Eventually("every surface answers as before", func() bool { return maps.Equal(healthy, world.AskAll(server)) })
			})
		}
	}
}

// askUntilSteady retries because on a busy machine a store that is up can miss its short time-out. It never retries wrong content.
func askUntilSteady(world *apptest.World, server string, want map[string]apptest.Answer) (got map[string]apptest.Answer) {
	for range 10 {
		got = world.AskAll(server)
		for name, answer := range got {
			if answer.Content != want[name].Content && answer.Content != apptest.Unavailable {
				return got
			}
		}
		if maps.Equal(want, got) {
			break
		}
	}
	return got
}

func TestAFrozenStoreIsWaitedForOnceAndThenSkipped(t *testing.T) {
	app, ana, ben := startWithAnaAndBen(t)
	ana.Save(ben.Post("durian"))
	app.CatchUp()
	app.StopWorkers()
	app.Wipe("redis")
	app.Settings.StoreTimeout = time.Second
	watcher := app.Caller("ana", auth.Diagnostics)
	watcher.URL = app.Serve()
	ask := func() apptest.Reply {
		return watcher.Try(`{ favorites { scan { source } edges { node { post { ... on Post { text } } } } } }`)
	}

	app.Freeze("mongo")
	require.JSONEq(t, `[1, "durian"]`, ask().Get("[extensions.roundTrips.mongo,data.favorites.edges.0.node.post.text]").Raw, "the list and two kinds of card are in MongoDB")
	app.Eventually("the breaker is open", func() bool { return !ask().Get("extensions.roundTrips.mongo").Exists() })
	app.Restore("mongo")
	app.Eventually("the breaker is closed", func() bool { return ask().Get("data.favorites.scan.source").Str == "PROJECTION" })
}

func TestWritesThatQueueBehindAFrozenDatabaseDoNotWaitForItAgain(t *testing.T) {
	app, ana := startWithAna(t)
	app.StopWorkers()
	app.Settings.StoreTimeout = 2 * time.Second
	watcher := app.Caller("ana", auth.Diagnostics)
	watcher.URL = app.Serve()
	const block = `mutation($id: ID!) { setBlocked(userId: $id, blocked: false) { __typename } }`
	watcher.Try(block, V{"id": ana.ID})

	app.Freeze("postgres")
	defer app.Restore("postgres")
	replies := parallel.Times(10, func(int) apptest.Reply { return watcher.Try(block, V{"id": ana.ID}) })
	require.True(t, lo.EveryBy(replies, func(reply apptest.Reply) bool { return reply.Code() == "UNAVAILABLE" }), replies)
	waited := lo.CountBy(replies, func(reply apptest.Reply) bool { return reply.Get("extensions.roundTrips.postgres").Exists() })
	require.Equal(t, 2, waited, "as many as one client may run at once in that lane")
}

func TestFallbacksToPostgreSQLAreCapped(t *testing.T) {
	app := apptest.Start(t, apptest.Option{"OWNER_FALLBACKS": "2"})
	ana := app.SignUp("ana")
	ana.Save(ana.Post("durian"))
	app.CatchUp()
	app.StopWorkers()
	app.Wipe("mongo")
	const query = `{ me { handle } favorites { edges { cursor } } }`

	var slow sync.WaitGroup
	defer slow.Wait()
	app.Holding(`LOCK TABLE favorites`, func() {
		for range 2 {
			slow.Go(func() { assert.Len(t, ana.Try(query).Get("data.favorites.edges").Array(), 1) })
		}
		app.Eventually("both slots are taken", func() bool {
			return app.Number(`SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'relation'`) == 2
		})
		require.JSONEq(t, `["UNAVAILABLE", {"me": {"handle": "ana"}, "favorites": null}]`, ana.Try(query).Get("[errors.0.extensions.code,data]").Raw)
	})
}

func TestAWipeDuringAReadFallsBackToPostgreSQL(t *testing.T) {
	app, ana, ben := startWithAnaAndBen(t)
	ben.Follow(ana)
	app.CatchUp()
	app.StopWorkers()
	lists := inbox.New(app.Stores().Stores)
	source := lists.Source(t.Context(), ana.Number(), 1, true)
	require.Equal(t, page.Projection, source)

	app.Wipe("mongo")
	found, err := lists.Candidates(inbox.Query{RecipientID: ana.Number()}, &source)(t.Context(), nil, 10)
	require.NoError(t, err)
	require.Equal(t, []any{1, page.Postgres}, []any{len(found), source})
}
