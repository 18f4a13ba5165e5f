package projections

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/bradenaw/juniper/xslices"
	"github.com/samber/lo"

	"github.com/refract/refract/internal/event"
	"github.com/refract/refract/internal/fault"
	"github.com/refract/refract/internal/loop"
	"github.com/refract/refract/internal/store/docstore"
	"github.com/refract/refract/internal/telemetry"
	"github.com/refract/refract/relay"
)

const (
	// sliceSize bounds one read from PostgreSQL and one write to a store.
	sliceSize = 500
	lockTTL   = 30 * time.Second
	// deferFor gives whoever holds an entity's lock the time to finish.
	deferFor = 50 * time.Millisecond
	// gatherFor batches a slow stream of events, since each write waits for the store's disk.
	gatherFor = 400 * time.Millisecond
	// awaitEvery is how often a wait for a table looks at it.
	awaitEvery = 100 * time.Millisecond
)

var (
	written              = telemetry.Counter("projection_writes_total", "Documents put through the version gate, by its outcome.", "projection", "outcome")
	invalidationFailures = telemetry.Counter("cache_invalidation_failures_total", "Writes after which outdated cache entries were left to expire.", "projection")
)

// running is a projection bound to one generation.
type running[K comparable] struct {
	Projection[K]
	stores     Stores
	generation docstore.Generation
}

// on directs the table's calls to this generation.
func (r running[K]) on(ctx context.Context) context.Context { return r.Layout().At(ctx, r.generation) }

func (r running[K]) Name() string { return r.Layout().Table(r.generation) }

func (r running[K]) Ready(ctx context.Context) (bool, error) { return r.Table.Ready(r.on(ctx)) }

// drop also works on a table whose shape this release cannot use.
func (r running[K]) drop(ctx context.Context) error {
	r.generation.Shape = r.Layout().Shape
	return r.Table.Drop(r.on(ctx))
}

func (r running[K]) isOnDemand() bool { return r.Scan == nil }

// Consumer keeps the table current. Each table has its own, so one store's outage blocks no other.
func (r running[K]) Consumer() relay.Consumer {
	r.zeroMetrics()
	return relay.Consumer{Name: r.Name(), Topics: r.Topics, Handle: relay.Events(r.handle), Gather: gatherFor}
}

// await returns once every change so far has reached the table, and fails if that takes longer than the limit.
func (r running[K]) await(ctx context.Context, limit time.Duration) error {
	for began := time.Now(); r.Behind != nil; {
		behind, err := r.Behind(ctx, began)
		if err != nil {
			return err
		}
		if !behind {
			break
		}
		if time.Since(began) > limit || !loop.Pause(ctx, awaitEvery) {
			return fmt.Errorf("%s is still behind after %s", r.Name(), limit)
		}
	}
	return r.stores.Kafka.Await(ctx, limit, r.stores.outboxesOf(r.Topics), r.Consumer())
}

func (r running[K]) zeroMetrics() {
	name := []string{r.Layout().Name}
	telemetry.Zeroed(written, name, telemetry.Values(docstore.Applied, docstore.StaleIgnored, docstore.NotFoundDelete))
	telemetry.Zeroed(invalidationFailures, name)
	telemetry.Zeroed(drifted, name, telemetry.Values(Missing, Extra, Changed))
	telemetry.Zeroed(driftRatio, name)
}

// backfill builds every entity after a checkpoint. Events are applied meanwhile, and the higher version wins.
func (r running[K]) backfill(ctx context.Context, from json.RawMessage, reached func(checkpoint json.RawMessage, entities int) error) error {
	ctx = r.on(ctx)
	var after K
	if from != nil {
		if err := json.Unmarshal(from, &after); err != nil {
			return err
		}
	}
	if err := r.Table.Create(ctx); err != nil {
		return err
	}
	if err := r.startWatches(ctx); err != nil {
		return err
	}
	if err := r.scan(ctx, after, func(keys []K) error {
		checkpoint, err := json.Marshal(keys[len(keys)-1])
		if err = cmp.Or(err, r.refresh(ctx, r.Build, keys)); err != nil {
			return err
		}
		return reached(checkpoint, len(keys))
	}); err != nil {
		return err
	}
	return r.Table.MarkReady(ctx)
}

// scan visits all keys in PostgreSQL, in batches.
func (r running[K]) scan(ctx context.Context, after K, visit func([]K) error) error {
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
	var keys []K
	concerned := map[string]bool{}
	for _, e := range events {
		affected, err := r.Affected(e)
		if keys = append(keys, affected...); err != nil {
			return err
		}
		concerned[e.ID] = len(affected) > 0
	}
	err := r.updateAll(telemetry.KeepCauses(r.on(ctx), concerned), lo.Uniq(keys))
	if fault.Is(err, fault.CodeUnavailable) {
		// On a first start, events can arrive before a worker has created the table.
		if ready, unknown := r.Ready(ctx); !ready && unknown == nil {
			return fmt.Errorf("%w: %w", loop.ErrNotYet, err)
		}
	}
	return err
}

func (r running[K]) updateAll(ctx context.Context, keys []K) error {
	for slice := range slices.Chunk(keys, lo.Ternary(r.IsBulky, 4*sliceSize, sliceSize)) {
		deferred, err := r.updateUnlocked(ctx, slice)
		if err != nil {
			return err
		}
		// The lock's holder may have died, or read PostgreSQL before our change. So we wait once, to avoid a duplicate build, and then build anyway.
		if len(deferred) > 0 {
			loop.Pause(ctx, deferFor)
			if err := r.update(ctx, deferred); err != nil {
				return err
			}
		}
	}
	return nil
}

// updateUnlocked updates the entities that it can lock, and returns the others.
func (r running[K]) updateUnlocked(ctx context.Context, keys []K) (deferred []K, err error) {
	if r.IsBulky {
		return nil, r.update(ctx, keys)
	}
	locks := xslices.Map(keys, func(key K) string { return fmt.Sprintf("lock:%s:%v", r.Name(), key) })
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
	return deferred, r.update(ctx, free)
}

func (r running[K]) update(ctx context.Context, keys []K) error {
	build := r.Build
	if r.Update != nil {
		// Update builds on the table's contents, which may include commits that PostgreSQL has since lost.
		if checked, err := r.Checked(ctx); !checked {
			return cmp.Or(err, fmt.Errorf("%w: %s has yet to be checked against PostgreSQL", loop.ErrNotYet, r.Name()))
		}
		build = r.Update
	}
	err := r.refresh(ctx, build, keys)
	if postponed, ok := errors.AsType[*Postponed](err); ok {
		return r.enqueue(ctx, postponed.Refs)
	}
	return err
}

// refresh writes first and invalidates second. The other way round, a reader
// could put the old document back into the cache.
func (r running[K]) refresh(ctx context.Context, build func(context.Context, []K, Put) error, keys []K) error {
	began := time.Now()
	err := build(ctx, keys, func(docs []docstore.Doc) error {
		failure := r.put(ctx, docs) // a failed write may still have been applied
		return cmp.Or(failure, r.afterSlowWrite(ctx, began, docs))
	})
	if err != nil || r.Cached == nil {
		return err
	}
	if err := r.stores.Cache.Delete(ctx, slices.Concat(xslices.Map(keys, r.Cached)...)...); err != nil {
		invalidationFailures.WithLabelValues(r.Layout().Name).Inc()
		slog.DebugContext(ctx, "outdated cache entries are left to expire", "table", r.Name(), "error", err)
	}
	return nil
}

func (r running[K]) put(ctx context.Context, docs []docstore.Doc) error {
	for chunk := range slices.Chunk(docs, sliceSize) {
		err := r.putSlice(ctx, chunk)
		if errors.Is(err, docstore.ErrRejected) {
			return event.Bad("write %s: %w", r.Name(), err)
		}
		if err != nil {
			return fmt.Errorf("write %s: %w", r.Name(), err)
		}
	}
	return nil
}

func (r running[K]) putSlice(ctx context.Context, docs []docstore.Doc) error {
	ctx, span := telemetry.Start(ctx, "write "+r.Name())
	defer span.End()
	outcomes, err := r.Table.Put(ctx, docs)
	if err != nil {
		span.Fail("not written")
		return err
	}
	for outcome, alike := range lo.GroupBy(outcomes, func(o docstore.Outcome) string { return string(o) }) {
		written.WithLabelValues(r.Layout().Name, outcome).Add(float64(len(alike)))
		span.Count(outcome, len(alike))
	}
	return nil
}
