package testenv

import "context"

// Stop cuts a store's connections and refuses new ones, for this test only. The names are those
// of the drills: postgres, bills-1, bills-2, mongo, redis, search and kafka.
func (e *Env) Stop(name string) {
	e.t.Helper()
	e.atProxy("stop", name, (*Proxy).Stop)
}

// Freeze makes a store keep and accept connections, but swallow what is sent and answer nothing.
func (e *Env) Freeze(name string) {
	e.t.Helper()
	e.atProxy("freeze", name, (*Proxy).Freeze)
}

// Restore ends a Stop or a Freeze. Frozen connections are cut, since they have lost bytes.
func (e *Env) Restore(name string) {
	e.t.Helper()
	e.atProxy("restore", name, (*Proxy).Restore)
}

// Wipe empties this test's part of a derived store: mongo, redis, search or kafka.
// A store that is stopped or frozen stays so.
func (e *Env) Wipe(name string) {
	e.t.Helper()
	wipe, derived := map[string]func(context.Context) error{
		"mongo": e.wipeMongo, "redis": e.wipeRedis, "search": e.wipeSearch, "kafka": e.wipeKafka,
	}[name]
	if !derived {
		e.t.Fatalf("%q is not a derived store, so it cannot be wiped", name)
	}
	e.must("wipe "+name, wipe)
}

func (e *Env) atProxy(what, name string, act func(*Proxy) error) {
	e.t.Helper()
	p, ok := e.proxies[name]
	if !ok {
		e.t.Fatalf("there is no proxy in front of a store called %q", name)
	}
	e.must(what+" "+name, func(context.Context) error { return act(p) })
}
