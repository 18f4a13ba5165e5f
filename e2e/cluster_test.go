//go:build cluster

package e2e

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"
	"golang.org/x/sync/errgroup"

	"github.com/refract/refract/e2e/apptest"
	"github.com/refract/refract/internal/billing/shard"
	"github.com/refract/refract/internal/progress"
	"github.com/refract/refract/internal/store/cache"
	"github.com/refract/refract/internal/store/docstore"
	"github.com/refract/refract/migrations"
)

func TestClusterAnswersEverySurfaceThroughARebuildAndAMove(t *testing.T) {
	app := apptest.Start(t)
	app.CatchUp()
	world, engine := app.Populate(), app.Stores().Engine()
	before := world.AskAll(app.URL)
	for name, answer := range before {
		require.NotContains(t, answer.Content, apptest.Unavailable, name)
		require.NotContains(t, answer.Content, `"errors"`, name)
		require.NotRegexp(t, `^\[]$|"edges":\[]`, answer.Content, name)
	}
	for _, name := range []string{"feed", "inbox", "favorites"} {
		require.Equal(t, "PROJECTION", before[name].Source, name)
	}
	require.Equal(t, `["SEARCH_INDEX",false]`, before["bills"].Source)

	var rebuilds errgroup.Group
	for _, name := range engine.Names() {
		rebuilds.Go(func() error {
			if _, err := engine.Rebuild(t.Context(), name, 0, progress.Silent); err != nil {
				return err
			}
			_, err := engine.Prune(t.Context(), name)
			return err
		})
	}
	require.NoError(t, rebuilds.Wait())
	home := shard.Home(world.Shop.Number())
	moved, err := app.Mover(progress.Silent).Move(t.Context(), home, app.Elsewhere(home))
	require.NoError(t, err)
	require.True(t, moved)

	app.CatchUp()
	second := app.Serve()
	for name, answer := range world.AskAll(second) {
		if name != "for you" { // whose ranking may differ
			require.Equal(t, before[name].Content, answer.Content, name)
		}
	}
	app.RequireNoDrift()

	stream := world.Ben.At(second).Subscribe(nil)
	require.Equal(t, "SYNC", stream.Next().Get("kind").Str)
	app.SignUp("cy").Follow(world.Ben)
	require.Equal(t, "UPSERTED", stream.Next().Get("kind").Str)
}

func TestClusterSpreadsTheDataAndKeepsEachListOnOneShard(t *testing.T) {
	app := apptest.Start(t)
	app.CatchUp()
	fan := app.SignUp("fan")
	var people []*apptest.Person
	for i := range 12 {
		person := app.SignUp(fmt.Sprint("person", i))
		fan.Follow(person)
		for _, post := range person.PostMany(2, "durian") {
			fan.Like(post)
			person.Save(post)
		}
		people = append(people, person)
	}
	app.CatchUp()
	shards := mongoShards(app)
	require.Len(t, shards, 2)

	t.Run("MongoDB", func(t *testing.T) {
		for _, database := range shards {
			for _, name := range []string{"post_cards_g1", "user_cards_g1", "feed_features_g1", "inbox_g1", "favorites_g1"} {
				held, err := database.Collection(name).CountDocuments(t.Context(), bson.M{"doc": bson.M{"$exists": true}})
				require.NoError(t, err)
				require.Positive(t, held, "every shard holds some of %s", name)
			}
		}
		for table, list := range map[string]struct {
			query  string
			length int
		}{"inbox_g1": {apptest.InboxQuery, 3}, "favorites_g1": {apptest.FavoritesQuery, 2}} {
			used := map[int]bool{}
			for _, person := range people {
				before := listQueries(t, shards, table)
				page := person.Do(list.query)
				require.Equal(t, "PROJECTION", page.Get("scan.source").Str)
				require.Len(t, page.Get("edges").Array(), list.length)
				var asked []int
				for i, count := range listQueries(t, shards, table) {
					if count > before[i] {
						asked, used[i] = append(asked, i), true
					}
				}
				require.Len(t, asked, 1, "the shards asked for %s of %s", table, person.Handle)
			}
			require.Len(t, used, len(shards), table)
		}
	})

	t.Run("Redis", func(t *testing.T) {
		posts, server, outsider := fan.Feed(), app.Serve(), app.SignUp("outsider")
		for _, person := range people {
			outsider.Block(person)
		}
		for _, post := range posts { // so that the server has the facts, and asks Redis for the cards
			require.False(t, outsider.At(server).Sees(post))
		}
		require.Len(t, fan.At(server).Feed(), 24)
		keys := app.RedisKeys()
		require.Len(t, keys, 3)
		for node, held := range keys {
			require.NotEmpty(t, held, node)
		}
	})

	t.Run("search", func(t *testing.T) {
		require.Len(t, fan.Find("durian"), 24)
		counts := app.Search("GET", "post_search_g1/_stats/docs?level=shards", "").Get("indices.*.shards.@values.#.0.docs.count").Array()
		require.Len(t, counts, 4)
		for _, count := range counts {
			require.Positive(t, count.Int())
		}
	})
}

func TestClusterChecksVersionsOnEachShardOfACollectionThatCameEarly(t *testing.T) {
	app, ctx := apptest.Start(t), t.Context()
	lists := app.Stores().Mongo.Routed(docstore.Layout{Name: "early"})
	var docs []docstore.Doc
	for i := range 20 {
		docs = append(docs, docstore.Doc{ID: fmt.Sprint(i), Route: fmt.Sprint("user_", i), Version: 2})
	}
	put := func(want docstore.Outcome) {
		outcomes, err := lists.Put(ctx, docs)
		require.NoError(t, err)
		require.Equal(t, slices.Repeat([]docstore.Outcome{want}, len(docs)), outcomes)
	}
	put(docstore.NotFoundDelete)
	require.NoError(t, lists.Create(ctx))
	require.NoError(t, lists.Create(ctx))

	// Half of the tombstones move, as under the balancer, and leave orphans behind.
	client, name := app.Mongo().Client(), app.Settings.Namespace+".early_g1"
	admin := client.Database("admin")
	require.NoError(t, admin.RunCommand(ctx, bson.D{{Key: "split", Value: name}, {Key: "middle", Value: bson.M{"route": int64(0)}}}).Err())
	for to, bounds := range map[string]bson.A{
		"config":      {bson.M{"route": bson.MinKey{}}, bson.M{"route": int64(0)}},
		"mongo-shard": {bson.M{"route": int64(0)}, bson.M{"route": bson.MaxKey{}}},
	} {
		require.NoError(t, admin.RunCommand(ctx, bson.D{{Key: "moveChunk", Value: name}, {Key: "bounds", Value: bounds}, {Key: "to", Value: to}}).Err())
	}
	for _, database := range mongoShards(app) {
		require.NoError(t, database.Collection("early_g1").FindOne(ctx, bson.M{"version": 2}).Err())
	}

	for i := range docs {
		docs[i].Version, docs[i].Body = 1, V{"late": true}
	}
	put(docstore.StaleIgnored)
}

// mongoShards bypasses the mongos, and connects to the test's database on each shard.
func mongoShards(app *apptest.App) (databases []*mongo.Database) {
	t := app.T
	var listed struct{ Shards []struct{ Host string } }
	require.NoError(t, app.Mongo().Client().Database("admin").RunCommand(t.Context(), bson.M{"listShards": 1}).Decode(&listed))
	for _, member := range listed.Shards {
		_, address, _ := strings.Cut(member.Host, "/")
		client, err := mongo.Connect(options.Client().SetHosts([]string{address}).SetDirect(true))
		require.NoError(t, err)
		t.Cleanup(func() { _ = client.Disconnect(context.Background()) })
		databases = append(databases, client.Database(app.Settings.Namespace))
	}
	return databases
}

// listQueries counts, on each shard, the uses of a table's list indexes. The profiler would not do: it may drop entries.
func listQueries(t *testing.T, shards []*mongo.Database, table string) (counts []int64) {
	for _, database := range shards {
		cursor, err := database.Collection(table).Aggregate(t.Context(), bson.A{
			bson.M{"$indexStats": bson.M{}}, bson.M{"$match": bson.M{"name": bson.Regex{Pattern: `^route_1_doc\.`}}},
		})
		require.NoError(t, err)
		var indexes []struct{ Accesses struct{ Ops int64 } }
		require.NoError(t, cursor.All(t.Context(), &indexes))
		require.NotEmpty(t, indexes, table)
		var count int64
		for _, index := range indexes {
			count += index.Accesses.Ops
		}
		counts = append(counts, count)
	}
	return counts
}

// Every other test would pass with Redis failing, since the cache is then bypassed.
func TestClusterRedisLocksAndWakesAcrossNodes(t *testing.T) {
	app := apptest.Start(t)
	redis, ctx := app.Stores().Cache, t.Context()
	values := map[string][]byte{}
	for i := range 30 {
		values[fmt.Sprint("key", i)] = []byte("value")
	}
	keys := slices.Collect(maps.Keys(values))

	_, release := redis.Lock(ctx, time.Hour, keys)
	busy, _ := redis.Lock(ctx, time.Hour, keys)
	require.NotContains(t, busy, false)
	release()
	require.Equal(t, make([][]byte, len(keys)), redis.Get(ctx, keys...))
	redis.Set(ctx, time.Hour, values)
	require.Equal(t, slices.Collect(maps.Values(values)), redis.Get(ctx, keys...))
	require.NoError(t, redis.Delete(ctx, keys...))
	require.Equal(t, make([][]byte, len(keys)), redis.Get(ctx, keys...))

	listening, hear := context.WithCancel(ctx)
	defer hear()
	go redis.Listen(listening, cache.InboxWakeUps, func(string) { hear() })
	app.Eventually("a wake-up arrives", func() bool {
		redis.Publish(ctx, cache.InboxWakeUps, "user_1")
		return listening.Err() != nil
	})

	oneNode, err := cache.Open("redis://"+app.RedisNodes()[0], "any", time.Minute)
	require.NoError(t, err)
	defer oneNode.Close()
	require.ErrorContains(t, oneNode.Ping(ctx), "add cluster=true")
}

func TestClusterLocksHoldBehindThePooler(t *testing.T) {
	app := apptest.Start(t)
	main, ctx := app.Stores().Main, t.Context()
	home := shard.Home(1)
	_, err := app.Mover(atStages(map[string]func(){"copying": func() {
		_, err := app.Mover(progress.Silent).Cancel(ctx)
		require.ErrorContains(t, err, "another process")
	}})).Move(ctx, home, app.Elsewhere(home))
	require.NoError(t, err)

	// With no version table and no tables, all four find the same migrations to apply.
	app.StopWorkers()
	app.Exec(`DROP SCHEMA public CASCADE; CREATE SCHEMA public`)
	primary, err := main.Primary(ctx)
	require.NoError(t, err)
	var racers errgroup.Group
	for range 4 {
		racers.Go(func() error { return migrations.Main(ctx, primary) })
	}
	require.NoError(t, racers.Wait())
	require.Zero(t, app.Number(`SELECT count(*) FROM pg_locks l JOIN pg_database d ON d.oid = l.database WHERE d.datname = current_database() AND locktype = 'advisory'`))

	unprepared := app.Settings
	unprepared.DatabaseURL = strings.Replace(unprepared.DatabaseURL, "cache_describe", "cache_statement", 1)
	require.ErrorContains(t, app.Open(unprepared).Main.QueryRow(ctx, "SELECT 1").Scan(new(int)), "default_query_exec_mode=cache_describe")
	require.NoError(t, main.QueryRow(ctx, "SELECT 1").Scan(new(int)))
}
