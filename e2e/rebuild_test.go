package e2e

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"
	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/refract/refract/e2e/apptest"
	"github.com/refract/refract/internal/loop"
	"github.com/refract/refract/internal/progress"
	"github.com/refract/refract/projections"
)

func TestRebuildsAndRollbacksUnderTrafficGiveNoErrorAndNoDrift(t *testing.T) {
	app := apptest.Start(t)
	world, engine := app.Populate(), app.Stores().Engine()
	ana, second := world.Ana, app.Serve()
	var clients sync.WaitGroup
	var stopped atomic.Bool
	stop := sync.OnceFunc(func() {
		stopped.Store(true)
		clients.Wait()
	})
	defer stop()
	clients.Go(func() {
		for i := 0; !stopped.Load() && !t.Failed(); i++ {
			post := world.Ben.Post(fmt.Sprint("mango ", i))
			ana.Save(post)
			world.Ben.Edit(post, V{"text": fmt.Sprint("@ana ripe mango ", i)})
			app.Record(world.Shop.Bill(fmt.Sprint(i)))
			reply := ana.At(second).Try(`{ favorites(first: 1) { edges { node { post { ... on Post { id } } } } } inbox { edges { cursor } }
				searchPosts(query: "durian") { edges { cursor } } feed(kind: FOR_YOU) { edges { cursor } } merchant(id: "merchant_1") { bills { source } } }`)
			assert.JSONEq(t, `["`+post+`", 2, "SEARCH_INDEX"]`,
				reply.Get("[errors,data.favorites.edges.0.node.post.id,data.searchPosts.edges.#,data.merchant.bills.source]").Raw)
			if i%2 == 0 {
				world.Ben.Delete(post)
				ana.Unsave(post)
			}
			loop.Pause(t.Context(), 100*time.Millisecond) // so that the traffic leaves a core for the rebuilds
		}
	})

	var changes sync.WaitGroup
	for _, name := range []string{"post_cards", "post_search", "favorites", "inbox", "bills"} {
		changes.Go(func() {
			table, err := engine.Rebuild(t.Context(), name, 0, progress.Silent)
			assert.Equal(t, name+"_g2", table, err)
			assert.NoError(t, err)
			table, err = engine.Rollback(t.Context(), name, progress.Silent)
			assert.Equal(t, name+"_g1", table)
			assert.NoError(t, err)
			_, err = engine.Rollback(t.Context(), name, progress.Silent)
			assert.NoError(t, err)
		})
	}
	changes.Wait()
	dropped, err := engine.Prune(t.Context(), "favorites")
	require.NoError(t, err)
	require.Equal(t, []string{"favorites_g1"}, dropped)
	stop()

	app.CatchUp()
	app.RequireNoDrift()
	require.Equal(t, "PROJECTION", ana.Do(`{ favorites { scan { source } } }`).Get("scan.source").Str)
	collections, err := app.Mongo().ListCollectionNames(t.Context(), bson.M{"name": bson.M{"$regex": "^favorites"}})
	require.NoError(t, err)
	require.Equal(t, []string{"favorites_g2"}, collections)
	require.Contains(t, app.Groups(), "favorites_g2")
	require.NotContains(t, app.Groups(), "favorites_g1")
}

func TestARebuildThatFailsItsComparisonDoesNotSwitch(t *testing.T) {
	app := apptest.Start(t)
	post, engine := app.SignUp("ana").Post("durian"), app.Stores().Engine()
	app.CatchUp()
	_, err := engine.Rebuild(t.Context(), "post_cards", 0, atStages(map[string]func(){"catching up post_cards_g2": func() {
		_, err := app.Mongo().Collection("post_cards_g2").UpdateByID(t.Context(), post, bson.M{"$set": bson.M{"doc.text": "mango"}})
		require.NoError(t, err)
	}}))
	require.ErrorIs(t, err, projections.ErrDiffers)
	require.ErrorContains(t, err, `"`+post+`" is changed; it is discarded, and post_cards_g1 stays in use`)

	// A prune runs while a rebuild that has lost its lock is still at work.
	_, err = engine.Rebuild(t.Context(), "post_cards", 0, atStages(map[string]func(){"switching to post_cards_g3": func() {
		app.Exec(`UPDATE generations SET state = 'DROPPED' WHERE state = 'BUILDING'`)
	}}))
	require.ErrorContains(t, err, "another process has pruned or activated post_cards_g3")

	// Every document is right, but the index cannot be searched by text.
	_, err = engine.Rebuild(t.Context(), "post_search", 0, atStages(map[string]func(){"backfilling post_search_g2": func() {
		app.Search("PUT", "post_search_g2", `{"aliases": {"`+app.Settings.Namespace+`-post_search_g2-write": {}}, "mappings": {"dynamic": false, "properties": {"text": {"enabled": false}}}}`)
	}}))
	require.ErrorContains(t, err, `"`+post+`" is not found by its own fields`)
	require.Equal(t, []string{"post_cards_g1", "post_search_g1"},
		app.Texts(`SELECT projection || '_g' || number FROM generations WHERE projection LIKE 'post%' AND state <> 'DROPPED' ORDER BY 1`))
	_, err = engine.Rollback(t.Context(), "post_cards", progress.Silent)
	require.ErrorContains(t, err, "post_cards has no previous generation")
}

func TestAnOlderShapeIsNeverReadWherePostgreSQLCanAnswer(t *testing.T) {
	app, ana := startWithAna(t)
	post := ana.Post("durian")
	ana.Save(post)
	app.CatchUp()
	// An earlier release built these, and its cards kept their text elsewhere.
	app.Exec(`UPDATE generations SET shape = 0`)
	source := func() string { return ana.Do(`{ favorites { scan { source } } }`).Get("scan.source").Str }
	ana.URL = app.Serve()
	_, err := app.Mongo().Collection("post_cards_g1").UpdateByID(t.Context(), post, bson.M{"$rename": bson.M{"doc.text": "doc.body"}})
	require.NoError(t, err)
	require.Equal(t, "durian", ana.Open(post).Get("text").Str)
	require.Equal(t, "OWNER", source())

	later := ana.Post("another durian")
	app.CatchUp()
	require.ElementsMatch(t, []string{post, later}, ana.Find("durian"), "search has no fallback, so its index is kept current")
	_, err = app.Stores().Engine().Rebuild(t.Context(), "favorites", 0, progress.Silent)
	require.NoError(t, err)
	app.Eventually("the projection answers again", func() bool { return source() == "PROJECTION" })
	_, err = app.Stores().Engine().Rollback(t.Context(), "favorites", progress.Silent)
	require.ErrorContains(t, err, "a shape that this release does not keep current")
	_, err = app.Stores().Engine().Prune(t.Context(), "favorites")
	require.NoError(t, err)
	left, err := app.Mongo().Collection("favorites_g1").EstimatedDocumentCount(t.Context())
	require.NoError(t, err)
	require.Zero(t, left)
}

func TestAnAuditRepairsEveryProjection(t *testing.T) {
	app := apptest.Start(t)
	world, engine := app.Populate(), app.Stores().Engine()
	world.Ana.Save(world.Ben.Post("a second favorite"))
	world.Ben.CreateCommunity("second", false)
	app.CatchUp()
	app.StopWorkers()
	copies, err := engine.Audited(t.Context())
	require.NoError(t, err)
	require.Len(t, copies, len(engine.Names())-1, "all but the pools, which have no single correct content")

	for _, table := range copies {
		damage(t.Context(), app, table.Name())
		findings, err := engine.Audit(t.Context(), table, true, progress.Silent)
		require.NoError(t, err)
		require.Equal(t, map[projections.Drift]int{projections.Missing: 1, projections.Extra: 1, projections.Changed: 1}, findings.Drift, table.Name())
		left, err := engine.RepairAll(t.Context(), table, progress.Silent)
		require.NoError(t, err)
		require.Zero(t, left)
	}
	app.RequireNoDrift()

	// A favorite that appears in another person's list is removed from it.
	favorites := lo.Filter(copies, func(c projections.Copy, _ int) bool { return c.Layout.Name == "favorites" })[0]
	_, err = app.Mongo().Collection(favorites.Name()).UpdateOne(t.Context(), bson.M{"_id": world.Ana.Favorites()[0].Get("id").Str, "route": world.Ana.ID}, bson.M{"$set": bson.M{"route": world.Ben.ID}})
	require.NoError(t, err)
	findings, err := engine.Audit(t.Context(), favorites, true, progress.Silent)
	require.NoError(t, err)
	require.Positive(t, findings.Wrong())
	_, err = engine.RepairAll(t.Context(), favorites, progress.Silent)
	require.NoError(t, err)
	app.RequireNoDrift()
}

func TestAuditsCoverALargeTableInTurn(t *testing.T) {
	app := apptest.Start(t)
	app.SignUp("ana")
	app.InsertPosts(1400)
	app.Wipe("mongo")
	app.CatchUp()
	app.StopWorkers()
	engine := app.Stores().Engine()
	engine.AuditLimit = 500
	copies, err := engine.Audited(t.Context())
	require.NoError(t, err)
	table, cards := copies[0], app.Mongo().Collection(copies[0].Name())
	audit := func(repair bool) projections.Findings {
		findings, err := engine.Audit(t.Context(), table, repair, progress.Silent)
		require.NoError(t, err)
		require.EqualValues(t, 3, findings.OneIn)
		require.Less(t, findings.Source.Count, int64(1000))
		_, err = engine.RepairAll(t.Context(), table, progress.Silent)
		require.NoError(t, err)
		return findings
	}
	changed, err := cards.UpdateMany(t.Context(), bson.M{"_id": bson.M{"$regex": "^post_.*0$"}}, bson.M{"$set": bson.M{"doc.text": "tampered with"}})
	require.NoError(t, err)
	const extras = 12
	_, err = cards.InsertMany(t.Context(), lo.Times(extras, func(n int) bson.M {
		return bson.M{"_id": fmt.Sprint("post_", 900_000+n), "version": 1, "doc": bson.M{}}
	}))
	require.NoError(t, err)

	reported := audit(false)
	require.Positive(t, reported.Wrong())
	first, second, third := audit(true), audit(true), audit(true)
	require.Equal(t, reported.Drift, first.Drift, "a repair meets the part that was reported")
	require.Equal(t, int(changed.ModifiedCount)+extras, first.Wrong()+second.Wrong()+third.Wrong())
	app.RequireNoDrift()
}

// damage removes one document of a table, alters another, and adds one that has no row in PostgreSQL.
func damage(ctx context.Context, app *apptest.App, table string) {
	t := app.T
	if hits := app.Search("GET", table+"/_search?size=100", "").Get("hits.hits").Array(); len(hits) > 0 {
		// A tombstone holds only the time when it was written, and an extra one does not count as drift.
		hits = lo.Filter(hits, func(hit gjson.Result, _ int) bool { return len(hit.Get("_source").Map()) > 1 })
		at := func(action, id string) string {
			return fmt.Sprintf("%s/%s/%s?refresh&routing=%s", table, action, id, hits[0].Get("_routing").Str)
		}
		app.Search("DELETE", at("_doc", hits[0].Get("_id").Str), "")
		app.Search("POST", at("_update", hits[1].Get("_id").Str), `{"doc": {"altered": true}}`)
		app.Search("PUT", at("_doc", "post_999"), hits[0].Get("_source").Raw)
		return
	}
	collection, live := app.Mongo().Collection(table), bson.M{"doc": bson.M{"$exists": true}}
	var removed bson.M
	require.NoError(t, collection.FindOneAndDelete(ctx, live).Decode(&removed))
	require.NoError(t, collection.FindOneAndUpdate(ctx, live, bson.M{"$set": bson.M{"doc.altered": true}}).Err())
	removed["_id"] = "post_999"
	_, err := collection.InsertOne(ctx, removed)
	require.NoError(t, err)
}
