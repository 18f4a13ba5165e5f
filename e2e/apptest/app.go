// Package apptest runs Refract for a test: a server and workers in this process,
// with the test's own databases and namespace on real stores, driven through the API. Only tests import it.
package apptest

import (
	"context"
	"fmt"
	"maps"
	"net"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/samber/lo"
	"github.com/stretchr/testify/require"

	"github.com/refract/refract/app"
	"github.com/refract/refract/devstack/testenv"
	"github.com/refract/refract/e2e/deploy"
	"github.com/refract/refract/internal/billing/shard"
	"github.com/refract/refract/internal/load"
	"github.com/refract/refract/migrations"
)

// App is one deployment. Through its Env a test stops, freezes, restores and wipes stores.
type App struct {
	*testenv.Env
	T        testing.TB
	Settings app.Settings
	// URL is that of the first server.
	URL         string
	stopWorkers func()
	// direct reaches the stores even while the product cannot.
	direct  *app.Stores
	options []Option
	shops   atomic.Int64
	// outsider is made by ServeWithFactsOf.
	outsider *Person
}

// Option changes a setting, named without its prefix.
type Option map[string]string

// Impatient is for tests that wait out a time-out. Others get long ones, so that a busy machine fails no test.
var Impatient = Option{"STORE_TIMEOUT": "1500ms"}

// Migrated is the schema of this release.
var Migrated = testenv.Schema{Fingerprint: migrations.Fingerprint(), Main: byURL(migrations.Main), Bills: byURL(migrations.Bills), Prepare: makePartitions}

func byURL(migrate func(context.Context, *pgx.ConnConfig) error) func(context.Context, string) error {
	return func(ctx context.Context, url string) error {
		server, err := pgx.ParseConfig(url)
		if err != nil {
			return err
		}
		return migrate(ctx, server)
	}
}

// makePartitions creates in the template the shards that migrating will place there, which saves each test a second.
func makePartitions(ctx context.Context, url string, n int) error {
	return deploy.SQL(ctx, url, fmt.Sprintf(`SELECT open_shards(ARRAY(SELECT generate_series(%d, %d, 2)), 1)`, n, shard.Count-1))
}

// Start runs a server and workers until the test ends. The test runs in parallel with others.
func Start(t testing.TB, options ...Option) *App {
	t.Helper()
	a := Provide(t, Migrated, options...)
	require.NoError(t, app.Migrate(t.Context(), a.Settings))
	a.URL = a.Serve()
	a.StartWorkers()
	return a
}

// Provide gives a test its stores, with databases of the given schema, and runs nothing on them yet.
func Provide(t testing.TB, databases testenv.Schema, options ...Option) *App {
	t.Helper()
	if test, ok := t.(*testing.T); ok {
		test.Parallel()
	}
	a := &App{Env: testenv.New(t, databases), T: t, options: options, stopWorkers: func() {}}
	a.Settings = a.readSettings(a.Env.Settings())
	a.direct = a.Open(a.readSettings(a.Direct(), Option{"STORE_TIMEOUT": "10s"}))
	t.Cleanup(a.StopWorkers)
	return a
}

// Open connects to the stores until the test ends, as one more process would.
func (a *App) Open(settings app.Settings) *app.Stores {
	stores, err := app.Open(settings)
	require.NoError(a.T, err)
	a.T.Cleanup(stores.Close)
	return stores
}

func (a *App) variables(stores map[string]string, more ...Option) map[string]string {
	variables := maps.Clone(stores)
	for _, option := range slices.Concat([]Option{{"STORE_TIMEOUT": "10s", "REQUEST_TIMEOUT": "60s", "KAFKA_PARTITIONS": "2", "RATE_LIMIT": "0"}}, a.options, more) {
		for name, value := range option {
			variables[app.Prefix+name] = value
		}
	}
	return variables
}

func (a *App) readSettings(stores map[string]string, more ...Option) app.Settings {
	settings, err := app.ReadSettings(a.variables(stores, more...))
	require.NoError(a.T, err)
	return settings
}

// Environment points a process at this deployment.
func (a *App) Environment(more ...Option) []string {
	return lo.MapToSlice(a.variables(a.Env.Settings(), more...), func(name, value string) string { return name + "=" + value })
}

// Serve starts one more server, with empty memory and perhaps other settings, and returns its URL.
func (a *App) Serve(options ...Option) string {
	url, _ := a.ServeUntil(options...)
	return url
}

// ServeUntil is Serve for a server that may stop before the test ends.
func (a *App) ServeUntil(options ...Option) (url string, stop func()) {
	return a.serve(0, options...)
}

// ServeWholeBatches is Serve for counting round trips. Its loaders wait so long for keys that a busy machine splits no batch.
func (a *App) ServeWholeBatches() string {
	url, _ := a.serve(time.Second)
	return url
}

func (a *App) serve(loaderWait time.Duration, options ...Option) (url string, stop func()) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(a.T, err)
	settings := a.Settings
	if len(options) > 0 {
		settings = a.readSettings(a.Env.Settings(), options...)
	}
	stop = a.Go(func(ctx context.Context) error { return app.Serve(load.WithWait(ctx, loaderWait), settings, listener) })
	return "http://" + listener.Addr().String(), stop
}

// Run runs a subtest, to which the App and any clients made inside it report. Such subtests cannot be parallel.
func (a *App) Run(name string, subtest func(*testing.T)) {
	parent := a.T.(*testing.T)
	defer func() { a.T = parent }()
	parent.Run(name, func(t *testing.T) {
		a.T = t
		subtest(t)
	})
}

func (a *App) StartWorkers() {
	settings := a.Settings
	a.stopWorkers = a.run(func(ctx context.Context) error { return app.Work(ctx, settings) })
}

// AddWorker runs one more worker, with other settings, until the test ends.
func (a *App) AddWorker(options ...Option) {
	settings := a.readSettings(a.Env.Settings(), options...)
	a.Go(func(ctx context.Context) error { return app.Work(ctx, settings) })
}

// StopWorkers returns when they have stopped.
func (a *App) StopWorkers() { a.stopWorkers() }

// Go runs something until stop is called or the test ends, and requires it to end without an error.
func (a *App) Go(role func(context.Context) error) (stop func()) {
	stop = a.run(role)
	a.T.Cleanup(stop)
	return stop
}

func (a *App) run(role func(context.Context) error) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan error)
	go func() { done <- role(ctx) }()
	return sync.OnceFunc(func() {
		cancel()
		require.NoError(a.T, <-done)
	})
}
