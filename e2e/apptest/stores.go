package apptest

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"
	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"

	"github.com/refract/refract/app"
	"github.com/refract/refract/internal/store/cache"
	"github.com/refract/refract/internal/store/pg"
)

// Stores lets a test look behind the API, or make time pass. It works during an outage.
func (a *App) Stores() *app.Stores { return a.direct }

// Exec runs a statement on the main database.
func (a *App) Exec(sql string, args ...any) {
	a.T.Helper()
	_, err := a.direct.Main.Exec(a.T.Context(), sql, args...)
	require.NoError(a.T, err)
}

// Holding runs a statement in the main database, and commits it only after meanwhile has returned.
func (a *App) Holding(sql string, meanwhile func()) {
	a.T.Helper()
	a.HoldingIn(a.direct.Main, sql, meanwhile)
}

// HoldingIn is Holding in any database.
func (a *App) HoldingIn(database *pg.DB, sql string, meanwhile func()) {
	a.T.Helper()
	require.NoError(a.T, database.Transact(a.T.Context(), func(tx pg.Conn) error {
		require.NoError(a.T, pg.AllowIdling(a.T.Context(), tx))
		_, err := tx.Exec(a.T.Context(), sql)
		if err == nil {
			meanwhile()
		}
		return err
	}))
}

// InsertPosts gives the first person many posts at once, without events.
func (a *App) InsertPosts(count int) {
	a.T.Helper()
	a.Exec(`INSERT INTO posts (author_id, status, visibility, published_at, text, media, mentions, hashtags)
		SELECT (SELECT id FROM users ORDER BY created_at LIMIT 1), 'PUBLISHED', 'PUBLIC', now(), repeat('filler ', 30) || n, '[]', '[]', '{}' FROM generate_series(1, $1) n`, count)
}

// Number reads one number from the main database.
func (a *App) Number(sql string, args ...any) (number int) {
	a.T.Helper()
	require.NoError(a.T, a.direct.Main.QueryRow(a.T.Context(), sql, args...).Scan(&number))
	return number
}

// Texts reads one column from the main database.
func (a *App) Texts(sql string, args ...any) []string {
	a.T.Helper()
	rows, err := a.direct.Main.Query(a.T.Context(), sql, args...)
	require.NoError(a.T, err)
	texts, err := pgx.CollectRows(rows, pgx.RowTo[string])
	require.NoError(a.T, err)
	return texts
}

// Search calls the search engine. The path begins with an index's name, without the namespace.
func (a *App) Search(method, path, body string) gjson.Result {
	a.T.Helper()
	return a.Anonymous().At(a.Direct()["REFRACT_SEARCH_URL"]).Raw(method, "/"+a.Settings.Namespace+"-"+path, body).Result
}

func (a *App) Mongo() *mongo.Database {
	client, err := mongo.Connect(options.Client().ApplyURI(a.Direct()["REFRACT_MONGO_URL"]))
	require.NoError(a.T, err)
	a.T.Cleanup(func() { _ = client.Disconnect(context.Background()) })
	return client.Database(a.Settings.Namespace)
}

// Redis returns a client, and the prefix of this test's keys.
func (a *App) Redis() (redis.UniversalClient, string) {
	client, err := cache.NewClient(a.Direct()["REFRACT_REDIS_URL"])
	require.NoError(a.T, err)
	a.T.Cleanup(func() { _ = client.Close() })
	return client, a.Settings.Namespace + ":"
}

// DerivedStoresHolding names those of MongoDB, the search engine and Redis in which a word appears anywhere.
func (a *App) DerivedStoresHolding(word string) (names []string) {
	for name, content := range map[string]string{
		"mongo": a.dumpMongo(), "redis": a.dumpRedis(), "search": a.Search("GET", "*/_search?size=10000", "").Raw,
	} {
		if strings.Contains(content, word) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

func (a *App) dumpMongo() string {
	var dump strings.Builder
	ctx, database := a.T.Context(), a.Mongo()
	collections, err := database.ListCollectionNames(ctx, bson.M{})
	require.NoError(a.T, err)
	for _, collection := range collections {
		cursor, err := database.Collection(collection).Find(ctx, bson.M{})
		require.NoError(a.T, err)
		for cursor.Next(ctx) {
			dump.Write(cursor.Current)
		}
		require.NoError(a.T, cursor.Err())
	}
	return dump.String()
}

// RedisKeys returns this test's keys, by the server that holds them.
func (a *App) RedisKeys() map[string][]string {
	keys := map[string][]string{}
	for _, node := range a.RedisNodes() {
		client := redis.NewClient(&redis.Options{Addr: node})
		held, err := client.Keys(a.T.Context(), a.Settings.Namespace+":*").Result()
		require.NoError(a.T, errors.Join(err, client.Close()))
		keys[node] = held
	}
	return keys
}

func (a *App) dumpRedis() string {
	var dump strings.Builder
	client, _ := a.Redis()
	for _, keys := range a.RedisKeys() {
		for _, key := range keys {
			dump.WriteString(key + client.Get(a.T.Context(), key).Val())
		}
	}
	return dump.String()
}
