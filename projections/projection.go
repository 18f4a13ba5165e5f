// Package projections is the engine behind every read model. A projection says which keys an event
// affects, how to list all keys, and how to build documents from keys. The engine keeps its
// tables current, rebuilds them beside the one in use, and audits them.
package projections

import (
	"context"
	"slices"
	"time"

	"github.com/bradenaw/juniper/xslices"

	"github.com/refract/refract/internal/billing/shard"
	"github.com/refract/refract/internal/event"
	"github.com/refract/refract/internal/ident"
	"github.com/refract/refract/internal/store/cache"
	"github.com/refract/refract/internal/store/docstore"
	"github.com/refract/refract/internal/store/pg"
	"github.com/refract/refract/relay"
)

// Stores is what projections are built from and kept in.
type Stores struct {
	Main *pg.DB
	// Databases holds each PostgreSQL database once, the main one first.
	Databases []*pg.DB
	Shards    *shard.Router
	Mongo     *docstore.Mongo
	Elastic   *docstore.Elastic
	Pointers  *docstore.Pointers
	Cache     *cache.Cache
	Kafka     relay.Kafka
	Fallbacks Fallbacks
}

// outboxesOf returns the databases that write some topics.
func (s Stores) outboxesOf(topics []event.Topic) []*pg.DB {
	if slices.Contains(topics, event.Bills) {
		return s.Shards.Databases
	}
	return []*pg.DB{s.Main}
}

// Projection describes one read model, whose entities have keys of type K. A key's JSON form is a rebuild's checkpoint.
type Projection[K comparable] struct {
	Table  docstore.Table
	Topics []event.Topic
	// Affected returns the keys to build again, or an event.ErrBad.
	Affected func(event.Event) ([]K, error)
	// Scan lists keys in order, starting after the zero K. An empty answer is the end.
	// It is nil for a table that readers fill on demand, which has one generation and is never audited.
	Scan func(ctx context.Context, after K, limit int) ([]K, error)
	// Build rereads PostgreSQL, and puts a document or a tombstone for each key that has a row.
	Build func(ctx context.Context, keys []K, put Put) error
	// Update optionally does Build's work for events, by putting only what the table lacks.
	Update func(ctx context.Context, keys []K, put Put) error
	// KeysOf returns the keys that some documents' ids would be built from.
	KeysOf func(ctx context.Context, ids []string) ([]K, error)
	// Behind optionally reports whether changes up to a time have yet to reach the table by some way other than events.
	Behind func(ctx context.Context, upTo time.Time) (bool, error)
	// Cached optionally names the cache entries that a new document outdates.
	Cached func(K) []string
	// IsBulky is for entities that come by the thousand. They are read in larger slices, and cost less to build than to lock.
	IsBulky bool
}

// Put writes each document unless a higher version is stored, and returns when they are durable.
type Put func([]docstore.Doc) error

// ByAggregate is the Affected of a projection whose keys are its events' aggregates.
func ByAggregate(kind ident.Kind) func(event.Event) ([]int64, error) {
	return func(e event.Event) ([]int64, error) {
		id, err := e.Aggregate(kind)
		return []int64{id}, err
	}
}

// ByID is the KeysOf of a projection whose documents' ids spell their keys.
func ByID[K any](parse func(string) K) func(context.Context, []string) ([]K, error) {
	return func(_ context.Context, ids []string) ([]K, error) { return xslices.Map(ids, parse), nil }
}

// Runner is a Projection with keys of any type.
type Runner interface {
	Layout() docstore.Layout
	// Generations returns the numbers of the tables that its store holds.
	Generations(context.Context) ([]int, error)
	at(Stores, Generation) Copy
}

func (p Projection[K]) Layout() docstore.Layout { return p.Table.Layout() }

func (p Projection[K]) Generations(ctx context.Context) ([]int, error) {
	return p.Table.Generations(ctx)
}

func (p Projection[K]) at(stores Stores, g Generation) Copy {
	return Copy{g, running[K]{p, stores, g.Generation}}
}
