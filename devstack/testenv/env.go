// Package testenv gives each test its own databases and namespace on real stores, and its own outages.
//
// All test processes of a user share one PostgreSQL, MongoDB, Redis and OpenSearch. The first test
// installs and starts them, and they stop 20 seconds after the last test process has gone.
// REFRACT_TEST_LINGER changes that wait for the servers now running: 30m for quick reruns, 0s to
// be rid of them.
//
// With the build tag "cluster" they share another set: a sharded MongoDB, Redis Cluster, PgBouncer
// and Apache Kafka, with four shards to a search index. Redis and Kafka then have no proxy.
package testenv

import (
	"context"
	"crypto/rand"
	"fmt"
	"net/url"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/stretchr/testify/require"

	"github.com/refract/refract/devstack"
)

// storeLimit bounds each step of set-up and clean-up, on a machine that may be very busy.
const storeLimit = 2 * time.Minute

// An Env is one test's databases, namespace and broker, each behind a proxy of its own.
type Env struct {
	t         testing.TB
	shared    *shared
	namespace string
	broker    *broker
	proxies   map[string]*Proxy

	tokenSecret, sealSecret string
	files                   string
}

// New returns an environment with migrated, empty databases, and removes it when the test ends.
// It is safe in parallel tests.
func New(t testing.TB, schema Schema) *Env {
	t.Helper()
	servers, err := joinShared()
	if err != nil {
		t.Fatalf("start the test servers: %v", err)
	}
	e := &Env{
		t:      t,
		shared: servers,
		// All are of one length, so that none is a prefix of another.
		namespace:   "t_" + strings.ToLower(rand.Text()[:12]),
		proxies:     map[string]*Proxy{},
		tokenSecret: rand.Text() + rand.Text(),
		sealSecret:  rand.Text() + rand.Text(),
		files:       t.TempDir(),
	}
	t.Cleanup(func() { e.must("clean up the test environment", e.close) })
	e.must("create the test databases", func(ctx context.Context) error { return e.createDatabases(ctx, schema) })
	e.must("start the test's broker and proxies", func(context.Context) error { return e.listen() })
	return e
}

func (e *Env) listen() error {
	upstreams := map[string]string{}
	for name, target := range e.urls() {
		upstreams[name] = target.Host
	}
	if Clustered {
		// Each node tells its clients its own address, so they would go round a proxy.
		delete(upstreams, "redis")
		return e.startProxies(upstreams)
	}
	e.broker = &broker{port: FreePort(e.t)}
	upstreams["kafka"] = e.broker.port.Addr()
	if err := e.startProxies(upstreams); err != nil {
		return err
	}
	return e.broker.start(e.proxies["kafka"].port.Number)
}

func (e *Env) startProxies(upstreams map[string]string) error {
	for name, upstream := range upstreams {
		p, err := NewProxy(name, upstream)
		if err != nil {
			return err
		}
		e.proxies[name] = p
	}
	return nil
}

// proxyAddr returns the address of a store's proxy, or the store's own if it has none.
func (e *Env) proxyAddr(name, own string) string {
	if p, ok := e.proxies[name]; ok {
		return p.Addr()
	}
	return own
}

// Settings returns the REFRACT_* variables for the product under test. They lead through the proxies.
func (e *Env) Settings() map[string]string {
	urls := e.urls()
	for name, target := range urls {
		target.Host = e.proxyAddr(name, target.Host)
	}
	return e.settings(urls)
}

// Direct returns the same variables without the proxies, for looking into a store during an
// outage. Kafka is the exception: its broker sends every client to the proxy.
func (e *Env) Direct() map[string]string { return e.settings(e.urls()) }

func (e *Env) settings(urls map[string]*url.URL) map[string]string {
	settings := map[string]string{
		"REFRACT_NAMESPACE":      e.namespace,
		"REFRACT_DATABASE_URL":   urls["postgres"].String(),
		"REFRACT_BILL_DATABASES": fmt.Sprintf("bills-1=%s,bills-2=%s", urls["bills-1"], urls["bills-2"]),
		"REFRACT_MONGO_URL":      urls["mongo"].String(),
		"REFRACT_REDIS_URL":      urls["redis"].String(),
		"REFRACT_SEARCH_URL":     urls["search"].String(),
		"REFRACT_KAFKA_BROKERS":  e.proxyAddr("kafka", e.shared.kafka),
		"REFRACT_TOKEN_SECRET":   e.tokenSecret,
		"REFRACT_SEAL_SECRET":    e.sealSecret,
		"REFRACT_FILES_URL":      e.files,
	}
	if Clustered {
		settings["REFRACT_SEARCH_SHARDS"] = "4"
	}
	return settings
}

// urls returns fresh copies of the direct addresses of all stores but Kafka.
func (e *Env) urls() map[string]*url.URL {
	urls := map[string]*url.URL{"mongo": new(e.shared.mongo), "redis": new(e.shared.redis), "search": new(e.shared.search)}
	for _, name := range databaseNames {
		urls[name] = databaseAt(e.shared.postgresEntry, e.database(name))
	}
	return urls
}

func (e *Env) close(ctx context.Context) error {
	for _, p := range e.proxies {
		p.Close()
	}
	if e.broker != nil {
		e.broker.close()
	}
	var group errgroup.Group
	if Clustered {
		group.Go(func() error { return e.deleteTopics(ctx) })
	}
	for _, drop := range []func(context.Context) error{e.dropDatabases, e.wipeMongo, e.wipeRedis, e.wipeSearch} {
		group.Go(func() error { return drop(ctx) })
	}
	return group.Wait()
}

// must does not use the test's context, which has ended by the time that clean-ups run.
func (e *Env) must(what string, step func(context.Context) error) {
	e.t.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), storeLimit)
	defer cancel()
	if err := step(ctx); err != nil {
		e.t.Fatalf("%s: %v", what, err)
	}
}

// FreePort reserves a loopback port until the test ends. Nothing listens on it unless the test does.
func FreePort(t testing.TB) *devstack.Port {
	t.Helper()
	port, err := devstack.ReservePort()
	require.NoError(t, err)
	t.Cleanup(port.Release)
	return port
}
