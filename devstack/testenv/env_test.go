package testenv

import (
	"context"
	"crypto/rand"
	"errors"
	"net"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/refract/refract/devstack/storetest"
	"github.com/refract/refract/e2e/deploy"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

var schema = Schema{
	Fingerprint: "people and bills",
	Main:        execute("CREATE TABLE people (id int)"),
	Bills:       execute("CREATE TABLE bills (id int)"),
}

func execute(sql string) func(context.Context, string) error {
	return func(ctx context.Context, url string) error { return deploy.SQL(ctx, url, sql) }
}

func TestEachDatabaseHasItsOwnSchema(t *testing.T) {
	t.Parallel()
	settings := New(t, schema).Settings()
	for name, table := range map[string]string{"postgres": "people", "bills-1": "bills", "bills-2": "bills"} {
		assert.NoError(t, deploy.SQL(t.Context(), storetest.Address(settings, name), "TABLE "+table), name)
	}
}

func TestTemplateIsBuiltOnceAndAgainAfterAFailure(t *testing.T) {
	t.Parallel()
	env := New(t, schema)
	var runs atomic.Int32
	flaky := Schema{Fingerprint: rand.Text(), Bills: func(ctx context.Context, url string) error {
		err := schema.Bills(ctx, url)
		if runs.Add(1) == 1 {
			return errors.New("interrupted")
		}
		return err
	}}
	require.NoError(t, env.dropDatabases(t.Context()))
	require.Error(t, env.createDatabases(t.Context(), flaky))
	New(t, flaky)
	New(t, flaky)
	assert.EqualValues(t, 2, runs.Load(), "one failure and one success")
}

func TestWritesAndWipesStayInTheirEnvironment(t *testing.T) {
	t.Parallel()
	mine, theirs := New(t, schema), New(t, schema)
	for _, name := range storetest.Names {
		storetest.Mark(t, mine.Settings(), name)
		storetest.Expect(t, mine.Direct(), name, true)
		storetest.Expect(t, theirs.Settings(), name, false)
	}
	for _, name := range storetest.Derived {
		storetest.Mark(t, theirs.Settings(), name)
		mine.Wipe(name)
		storetest.Expect(t, mine.Settings(), name, false)
		storetest.Expect(t, theirs.Settings(), name, true)
	}
}

func TestOutages(t *testing.T) {
	t.Parallel()
	env, bystander := New(t, schema), New(t, schema)
	for _, name := range storetest.Names {
		storetest.Mark(t, env.Settings(), name)

		env.Stop(name)
		_, err := net.Dial("tcp", env.proxies[name].Addr())
		assert.ErrorIs(t, err, syscall.ECONNREFUSED, name)
		storetest.Expect(t, bystander.Settings(), name, false)
		env.Restore(name)
		storetest.Expect(t, env.Settings(), name, true)

		env.Freeze(name)
		storetest.ExpectSilence(t, env.Settings(), name)
		env.Restore(name)
		storetest.Expect(t, env.Settings(), name, true)
	}
}

func TestOutagesReachOpenConnections(t *testing.T) {
	t.Parallel()
	env := New(t, schema)
	pingAfter := func(fault func(string), limit time.Duration) error {
		env.Restore("postgres")
		conn, err := pgx.Connect(t.Context(), env.Settings()["REFRACT_DATABASE_URL"])
		require.NoError(t, err)
		defer conn.Close(t.Context())
		fault("postgres")
		defer env.Restore("postgres")
		ctx, cancel := context.WithTimeout(t.Context(), limit)
		defer cancel()
		return conn.Ping(ctx)
	}
	assert.ErrorIs(t, pingAfter(env.Freeze, 200*time.Millisecond), context.DeadlineExceeded)
	broken := pingAfter(env.Stop, time.Minute)
	assert.Error(t, broken)
	assert.NotErrorIs(t, broken, context.DeadlineExceeded)
}

func TestCleanupDropsEverything(t *testing.T) {
	t.Parallel()
	var direct map[string]string
	t.Run("a test that ends during an outage", func(t *testing.T) {
		env := New(t, schema)
		direct = env.Direct()
		for _, name := range storetest.Names {
			storetest.Mark(t, env.Settings(), name)
			env.Freeze(name)
		}
	})
	for _, name := range []string{"mongo", "redis", "search"} {
		storetest.Expect(t, direct, name, false)
	}
	for _, name := range databaseNames {
		assert.ErrorContains(t, deploy.SQL(t.Context(), storetest.Address(direct, name), "SELECT"), "does not exist", name)
	}
}
