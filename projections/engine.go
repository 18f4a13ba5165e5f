package projections

import (
	"context"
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
	Main    *pg.DB
	Shards  *shard.Router
	Mongo   *docstore.Mongo
	Elastic *docstore.Elastic
	Cache   *cache.Cache
	Kafka   relay.Kafka
}

// Runner is a Projection with keys of any type.
type Runner interface {
	Consumer(Stores) relay.Consumer
	KeepFilled(context.Context, Stores)
	Ready(context.Context) (bool, error)
}

// Consumer keeps the table current. Each table has its own, so one store's outage holds up no other.
func (p Projection[K]) Consumer(stores Stores) relay.Consumer {
	return relay.Consumer{Name: p.Table.Name(), Topics: p.Topics, Handle: running[K]{p, stores.Cache}.handle}
}

// KeepFilled backfills the table whenever it is found new or wiped, until ctx ends.
func (p Projection[K]) KeepFilled(ctx context.Context, stores Stores) {
	loop.Poll(ctx, "fill "+p.Table.Name(), checkReadyEvery, running[K]{p, stores.Cache}.fillUnlessReady)
}

// Ready reports whether the table has been filled.
func (p Projection[K]) Ready(ctx context.Context) (bool, error) { return p.Table.Ready(ctx) }

type running[K comparable] struct {
	Projection[K]
	cache *cache.Cache
}

// fillUnlessReady runs while events go on being applied. The version gate decides between the two.
func (r running[K]) fillUnlessReady(ctx context.Context) (bool, error) {
	if ready, err := r.Table.Ready(ctx); ready || err != nil {
		return false, err
	}
	if err := r.Table.Create(ctx); err != nil {
		return false, err
	}
	var after K
	for r.Scan != nil {
		keys, err := r.Scan(ctx, after, sliceSize)
		if err != nil {
			return false, err
		}
		if len(keys) == 0 {
			break
		}
		if err := r.refresh(ctx, keys); err != nil {
			return false, err
		}
		after = keys[len(keys)-1]
	}
	return false, r.Table.MarkReady(ctx)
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
			if err := r.refresh(ctx, deferred); err != nil {
				return err
			}
		}
	}
	return nil
}

// refreshUnlocked refreshes the entities that it can lock, and returns the others.
func (r running[K]) refreshUnlocked(ctx context.Context, keys []K) (deferred []K, err error) {
	locks := each.To(keys, func(key K) string { return fmt.Sprintf("lock:%s:%v", r.Table.Name(), key) })
	busy, release := r.cache.Lock(ctx, lockTTL, locks)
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
	return deferred, r.refresh(ctx, free)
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
	if err := r.cache.Delete(ctx, outdated...); err != nil {
		slog.DebugContext(ctx, "outdated cache entries are left to expire", "table", r.Table.Name(), "error", err)
	}
	return nil
}
