package projections

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/refract/refract/internal/cache"
	"github.com/refract/refract/internal/docstore"
	"github.com/refract/refract/internal/each"
	"github.com/refract/refract/internal/event"
	"github.com/refract/refract/internal/loop"
	"github.com/refract/refract/internal/pg"
	"github.com/refract/refract/internal/progress"
	"github.com/refract/refract/internal/shard"
	"github.com/refract/refract/relay"
)

const (
	// sliceSize bounds one read of the owner and one write to a store.
	sliceSize = 500
	lockTTL   = 30 * time.Second
	// deferFor gives whoever holds an entity's lock the time to finish.
	deferFor        = 50 * time.Millisecond
	checkReadyEvery = 5 * time.Second
)

// Stores is what projections are built from and kept in.
type Stores struct {
	Main *pg.DB
	// Databases holds each PostgreSQL database once, the main one first.
	Databases []*pg.DB
	Shards    *shard.Router
	Mongo     *docstore.Mongo
	Elastic   *docstore.Elastic
	Cache     *cache.Cache
	Kafka     relay.Kafka
}

// Runner is a Projection with keys of any type.
type Runner interface {
	Consumer(Stores) relay.Consumer
	KeepFilled(context.Context, Stores)
	Ready(context.Context) (bool, error)
	// Audit returns nil for a projection that has none.
	Audit(ctx context.Context, stores Stores, mend bool, report progress.Func) (*Findings, error)
	AuditIfDue(context.Context, Stores) (bool, error)
	Repair(context.Context, Stores) (bool, error)
	Unrepaired(context.Context, Stores) (int, error)
}

// Consumer keeps the table current. Each table has its own, so one store's outage holds up no other.
func (p Projection[K]) Consumer(stores Stores) relay.Consumer {
	return relay.Consumer{Name: p.Table.Name(), Topics: p.Topics, Handle: relay.Events(p.on(stores).handle)}
}

// KeepFilled backfills the table whenever it is found new or wiped, until ctx ends.
func (p Projection[K]) KeepFilled(ctx context.Context, stores Stores) {
	loop.Poll(ctx, "fill "+p.Table.Name(), checkReadyEvery, p.on(stores).fillUnlessReady)
}

// Ready reports whether the table has been filled.
func (p Projection[K]) Ready(ctx context.Context) (bool, error) { return p.Table.Ready(ctx) }

type running[K comparable] struct {
	Projection[K]
	stores Stores
}

func (p Projection[K]) on(stores Stores) running[K] { return running[K]{p, stores} }

// fillUnlessReady runs while events go on being applied. The version gate decides between the two.
func (r running[K]) fillUnlessReady(ctx context.Context) (bool, error) {
	if ready, err := r.Table.Ready(ctx); ready || err != nil {
		return false, err
	}
	if err := r.Table.Create(ctx); err != nil {
		return false, err
	}
	if err := r.scan(ctx, func(keys []K) error { return r.refresh(ctx, keys) }); err != nil {
		return false, err
	}
	return false, r.Table.MarkReady(ctx)
}

// scan visits every key of the owner, in slices.
func (r running[K]) scan(ctx context.Context, visit func([]K) error) error {
	var after K
	for r.Scan != nil {
		keys, err := r.Scan(ctx, after, sliceSize)
		if err != nil || len(keys) == 0 {
			return err
		}
		if err := visit(keys); err != nil {
			return err
		}
		after = keys[len(keys)-1]
	}
	return nil
}

func (r running[K]) handle(ctx context.Context, events []event.Event) error {
	keys, err := r.affected(events)
	if err != nil {
		return err
	}
	for slice := range slices.Chunk(keys, sliceSize) {
		deferred, err := r.refreshUnlocked(ctx, slice)
		if err != nil {
			return err
		}
		// The holder may have read the owner before our change, or died. So an entity is
		// put off once, to keep two builds from colliding, and is then built regardless.
		if len(deferred) > 0 {
			loop.Pause(ctx, deferFor)
			if err := r.refreshOrPostpone(ctx, deferred); err != nil {
				return err
			}
		}
	}
	return nil
}

// refreshUnlocked refreshes the entities that it can lock, and returns the others.
func (r running[K]) refreshUnlocked(ctx context.Context, keys []K) (deferred []K, err error) {
	locks := each.To(keys, func(key K) string { return fmt.Sprintf("lock:%s:%v", r.Table.Name(), key) })
	busy, release := r.stores.Cache.Lock(ctx, lockTTL, locks)
	defer release()
	var free []K
	for i, key := range keys {
		if busy[i] {
			deferred = append(deferred, key)
		} else {
			free = append(free, key)
		}
	}
	if len(free) == 0 {
		return deferred, nil
	}
	return deferred, r.refreshOrPostpone(ctx, free)
}

func (r running[K]) refreshOrPostpone(ctx context.Context, keys []K) error {
	err := r.refresh(ctx, keys)
	if postponed, ok := errors.AsType[*Postponed](err); ok {
		return r.enqueue(ctx, postponed.Refs)
	}
	return err
}

// refresh writes first and invalidates second. The other way round, a reader
// could put the old document back into the cache.
func (r running[K]) refresh(ctx context.Context, keys []K) error {
	err := r.Build(ctx, keys, func(docs []docstore.Doc) error { return r.put(ctx, docs) })
	if err != nil || r.Cached == nil {
		return err
	}
	var outdated []string
	for _, key := range keys {
		outdated = append(outdated, r.Cached(key)...)
	}
	if err := r.stores.Cache.Delete(ctx, outdated...); err != nil {
		slog.DebugContext(ctx, "outdated cache entries are left to expire", "table", r.Table.Name(), "error", err)
	}
	return nil
}
