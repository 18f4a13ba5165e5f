// Package testenv gives each test its own corner of real stores, and its own outages.
//
// All test processes of a user share one PostgreSQL, MongoDB, Redis and OpenSearch. The first test
// installs and starts them, and they stop 20 seconds after the last test process has gone.
// REFRACT_TEST_LINGER changes that wait for the servers now running: 30m for quick reruns, 0s to
// be rid of them.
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
)

// storeLimit bounds each step of set-up and clean-up, on a machine that may be very busy.
const storeLimit = 2 * time.Minute

// An Env is one test's databases, namespace and broker, each behind a proxy of its own.
type Env struct {
	t         testing.TB
	shared    *shared
	namespace string
	broker    *broker
	proxies   map[string]*proxy

	tokenSecret, sealSecret string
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
		proxies:     map[string]*proxy{},
		tokenSecret: rand.Text() + rand.Text(),
		sealSecret:  rand.Text() + rand.Text(),
	}
	t.Cleanup(func() { e.must("clean up the test environment", e.close) })
	e.must("create the test databases", func(ctx context.Context) error { return e.createDatabases(ctx, schema) })
	e.must("start the test's broker and proxies", func(context.Context) error { return e.listen() })
	return e
}

func (e *Env) listen() (err error) {
	if e.broker, err = newBroker(); err != nil {
		return err
	}
	upstreams := map[string]string{"kafka": e.broker.port.Addr()}
	for name, target := range e.urls() {
		upstreams[name] = target.Host
	}
	for name, upstream := range upstreams {
		p, err := newProxy(name, upstream)
		if err != nil {
			return err
		}
		e.proxies[name] = p
	}
	return e.broker.start(e.proxies["kafka"].port.Number)
}

// Settings returns the REFRACT_* variables for the product under test. They lead through the proxies.
func (e *Env) Settings() map[string]string {
	urls := e.urls()
	for name, target := range urls {
		target.Host = e.proxies[name].port.Addr()
	}
	return e.settings(urls)
}

// Direct returns the same variables without the proxies, for looking into a store during an
// outage. Kafka is the exception: its broker sends every client to the proxy.
func (e *Env) Direct() map[string]string { return e.settings(e.urls()) }

func (e *Env) settings(urls map[string]*url.URL) map[string]string {
	return map[string]string{
		"REFRACT_NAMESPACE":      e.namespace,
		"REFRACT_DATABASE_URL":   urls["postgres"].String(),
		"REFRACT_BILL_DATABASES": fmt.Sprintf("bills-1=%s,bills-2=%s", urls["bills-1"], urls["bills-2"]),
		"REFRACT_MONGO_URL":      urls["mongo"].String(),
		"REFRACT_REDIS_URL":      urls["redis"].String(),
		"REFRACT_SEARCH_URL":     urls["search"].String(),
		"REFRACT_KAFKA_BROKERS":  e.proxies["kafka"].port.Addr(),
		"REFRACT_TOKEN_SECRET":   e.tokenSecret,
		"REFRACT_SEAL_SECRET":    e.sealSecret,
	}
}

// urls returns fresh copies of the direct addresses of all stores but Kafka.
func (e *Env) urls() map[string]*url.URL {
	urls := map[string]*url.URL{"mongo": new(e.shared.mongo), "redis": new(e.shared.redis), "search": new(e.shared.search)}
	for _, name := range databaseNames {
		urls[name] = e.shared.databaseURL(e.database(name))
	}
	return urls
}

func (e *Env) close(ctx context.Context) error {
	for _, p := range e.proxies {
		p.close()
	}
	if e.broker != nil {
		e.broker.close()
	}
	var group errgroup.Group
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
