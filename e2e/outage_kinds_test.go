package e2e

import (
	"cmp"
	"fmt"
	"maps"
	"net"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"

	product "github.com/refract/refract/app"
	"github.com/refract/refract/e2e/apptest"
	"github.com/refract/refract/internal/fault"
	"github.com/refract/refract/internal/store/cache"
	"github.com/refract/refract/internal/store/docstore"
	"github.com/refract/refract/internal/store/guard"
	"github.com/refract/refract/internal/store/pg"
)

// awaitOutages waits until `refract status` would report exactly these. On a busy machine a store can miss a ping.
func awaitOutages(app *apptest.App, settings product.Settings, want map[string]fault.Outage) {
	app.T.Helper()
	app.Eventually(fmt.Sprint("the outages are ", want), func() bool {
		stores, err := product.Open(settings)
		require.NoError(app.T, err)
		defer stores.Close()
		found := map[string]fault.Outage{}
		for _, store := range stores.Health(app.T.Context()).Stores {
			if !store.Up {
				found[store.Name] = store.Outage
			}
		}
		return maps.Equal(want, found)
	})
}

func TestOutagesAreToldApart(t *testing.T) {
	app := apptest.Provide(t, apptest.Migrated)
	ctx := t.Context()
	open := func(parameters string, timeout time.Duration) *pg.DB {
		database, err := pg.Open("postgres", app.Settings.DatabaseURL+parameters, timeout)
		require.NoError(t, err)
		t.Cleanup(database.Close)
		app.Eventually("it is connected", func() bool { return database.Ping(ctx) == nil })
		return database
	}
	run := func(database *pg.DB, sql string) error {
		_, err := database.Exec(ctx, sql)
		return err
	}

	t.Run("PostgreSQL's replies", func(t *testing.T) {
		database := open("", time.Minute)
		for code, want := range map[string]fault.Outage{
			"too_many_connections": fault.Overloaded, "out_of_memory": fault.Overloaded, "disk_full": fault.Overloaded,
			"deadlock_detected": fault.Overloaded, "serialization_failure": fault.Overloaded,
			"lock_not_available": fault.TimedOut, "25P04": fault.TimedOut, "read_only_sql_transaction": fault.ReadOnly,
			"connection_failure": fault.Unreachable, "cannot_connect_now": fault.Failing, "io_error": fault.Failing,
			"division_by_zero": "", "unique_violation": "", "insufficient_privilege": "",
		} {
			err := run(database, `DO $$ BEGIN RAISE USING ERRCODE = '`+code+`'; END $$`)
			assert.Equal(t, []any{want, want != "", want == ""}, []any{fault.OutageIn(err), fault.Is(err, fault.CodeUnavailable), pg.Refused(err)}, code)
		}
		require.Equal(t, fault.Failing, fault.OutageIn(run(database, `EXECUTE prepared_elsewhere`)), "a pooler is at fault, and not the statement")
		err := run(database, `SET LOCAL statement_timeout = 1; SELECT pg_sleep(60)`)
		require.ErrorContains(t, err, "postgres is unavailable (timed_out)")
		require.ErrorIs(t, err, guard.ErrTimedOut)
	})

	t.Run("a slow statement and a full pool", func(*testing.T) {
		database := open("&pool_max_conns=1", 500*time.Millisecond)
		app.Eventually("the wait for a connection is overload", func() bool {
			return fault.OutageIn(database.Snapshot(ctx, func(tx pg.Conn) error {
				_, err := tx.Exec(ctx, `SELECT`) // which takes the connection
				return cmp.Or(err, run(database, `SELECT`))
			})) == fault.Overloaded
		})
		app.Eventually("the statement has timed out", func() bool { return fault.OutageIn(run(database, `SELECT pg_sleep(5)`)) == fault.TimedOut })
	})

	t.Run("Redis", func(t *testing.T) {
		address := startServer(app, "redis-server", "--bind", "127.0.0.1", "--port", "PORT", "--save", "")
		admin := redis.NewClient(&redis.Options{Addr: address})
		defer admin.Close()
		client, err := cache.Open("redis://"+address, "test", time.Minute)
		require.NoError(t, err)
		defer client.Close()
		_, primaryPort, err := net.SplitHostPort(silentHost(t))
		require.NoError(t, err)
		for _, step := range []struct {
			command []any
			want    fault.Outage
		}{
			{[]any{"CONFIG", "SET", "maxmemory", 1}, fault.Overloaded},
			{[]any{"CONFIG", "SET", "maxmemory", 0}, ""},
			{[]any{"REPLICAOF", "127.0.0.1", primaryPort}, fault.ReadOnly},
			{[]any{"REPLICAOF", "NO", "ONE"}, ""},
		} {
			require.NoError(t, admin.Do(ctx, step.command...).Err())
			assert.Equal(t, step.want, fault.OutageIn(client.Ping(ctx)), step.command)
		}
	})

	t.Run("a MongoDB secondary", func(t *testing.T) {
		url := "mongodb://" + startServer(app, "mongod", "--bind_ip", "127.0.0.1", "--port", "PORT", "--dbpath", ".", "--nounixsocket",
			"--wiredTigerCacheSizeGB", "0.25", "--replSet", "alone") + "/?directConnection=true"
		admin, err := mongo.Connect(options.Client().ApplyURI(url))
		require.NoError(t, err)
		defer func() { _ = admin.Disconnect(ctx) }()
		require.NoError(t, admin.Database("admin").RunCommand(ctx, bson.M{"replSetInitiate": bson.M{}}).Err())
		client, err := docstore.OpenMongo(url, "test", time.Minute, &docstore.Pointers{})
		require.NoError(t, err)
		defer client.Close()
		app.Eventually("it is the primary", func() bool { return client.Ping(ctx) == nil })
		require.NoError(t, admin.Database("admin").RunCommand(ctx, bson.D{{Key: "replSetStepDown", Value: 600}, {Key: "force", Value: true}}).Err())
		require.Equal(t, fault.ReadOnly, fault.OutageIn(client.Ping(ctx)))
	})

	t.Run("stopped and silent hosts", func(*testing.T) {
		for _, cause := range []func(string){app.Stop, app.Freeze} {
			want := map[string]fault.Outage{}
			for _, store := range []string{"postgres", "mongo", "search", "redis"} {
				cause(store)
				want[store] = fault.Unreachable
			}
			awaitOutages(app, app.Settings, want)
			for store := range want {
				app.Restore(store)
			}
		}
	})
}
