package facts

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/samber/lo"
	"golang.org/x/time/rate"

	"github.com/refract/refract/internal/store/guard"
	"github.com/refract/refract/internal/store/pg"
	"github.com/refract/refract/internal/telemetry"
)

const (
	// mostRounds ends a read whose facts keep changing under it, or keep leading to others. It then loads them all in a snapshot of its own.
	mostRounds = 12
	// mostShared is how many facts one read may add to a shared round, and about how many a round takes in all.
	mostShared = 2000
	// Each checkEvery, up to mostChecked of the facts that one read took from memory are loaded again, and compared.
	checkEvery, mostChecked = time.Second, 50
)

// Barrier keeps facts in bounded memory. Whenever reads wait, one loop runs a round: it asks PostgreSQL what has changed
// since the last one, and for the facts that they miss. That loop is the memory's only writer.
type Barrier struct {
	db     *pg.DB
	budget uint64
	latest atomic.Pointer[round]
	checks rate.Sometimes

	mu        sync.Mutex
	queue     []*waiter
	toCheck   wants
	isRunning bool
}

// waiter is one read's part in one round.
type waiter struct {
	wanted wants
	// aside was loaded outside the loop, after the round called since.
	aside *answer
	since *round
	done  chan outcome
	// hasLeft spares the round what nobody waits for any more.
	hasLeft atomic.Bool
}

type outcome struct {
	round  *round
	loaded map[key]any
	err    error
}

// NewBarrier takes the bytes that the facts may use.
func NewBarrier(db *pg.DB, budget uint64) *Barrier {
	b := &Barrier{db: db, budget: budget, checks: rate.Sometimes{Interval: checkEvery}}
	b.latest.Store(new(round).forget(budget))
	return b
}

// Read runs a function on facts that are no older than this call. It fails if PostgreSQL does not answer, whatever memory holds.
func Read[T any](ctx context.Context, b *Barrier, read func(*View) T, bundles ...Bundle) (T, error) {
	v := newView(b.latest.Load())
	v.bundles = bundles
	b.checks.Do(func() {
		v.fromMemory = wants{}
		held.WithLabelValues().Set(float64(v.round.memory.WeightedSize()))
	})
	read(v) // This run may see outdated facts. It only tells the first round what to load.
	for range mostRounds {
		if err := b.supply(ctx, v); err != nil {
			return *new(T), err
		}
		if result := read(v); !v.HasMissed() {
			b.check(v.fromMemory)
			return result, nil
		}
	}
	var result T
	err := b.db.Snapshot(ctx, func(conn pg.Conn) (err error) {
		result, err = Load(ctx, conn, read)
		return err
	})
	return result, err
}

// supply takes a view through a new round, and gives it what it has missed. If that is much, it is loaded aside, so that no other read waits for it.
func (b *Barrier) supply(ctx context.Context, v *View) error {
	missed := v.missed
	v.missed = wants{}
	if len(missed) <= mostShared && !missed.hasLarge() {
		return b.await(ctx, v, missed, &waiter{wanted: v.bundled(missed)})
	}
	for _, some := range lo.ChunkEntries(missed, mostShared) {
		aside, err := ask(ctx, b.db, "", some)
		if err == nil {
			err = b.await(ctx, v, some, &waiter{aside: aside, since: v.round})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// await always queues for the next round. One that is under way may have taken its snapshot before a commit that the caller knows of.
func (b *Barrier) await(ctx context.Context, v *View, missed wants, w *waiter) error {
	telemetry.RecordTrip(ctx, b.db.Name())
	w.done = make(chan outcome, 1)
	b.mu.Lock()
	if b.queue = append(b.queue, w); !b.isRunning {
		b.isRunning = true
		go b.run()
	}
	b.mu.Unlock()
	select {
	case <-ctx.Done():
		w.hasLeft.Store(true)
		return ctx.Err()
	case got := <-w.done:
		if got.err != nil {
			return got.err
		}
		// Another read's aside may be older than this read, so this one takes only its own.
		if v.advance(got.round); w.aside != nil {
			got.loaded = w.aside.facts
		}
		v.hold(missed, got.loaded)
		v.hold(w.wanted, got.loaded)
		return nil
	}
}

// check has the next round load some facts again.
func (b *Barrier) check(used wants) {
	if len(used) == 0 {
		return
	}
	small := lo.Filter(lo.Keys(used), func(k key, _ int) bool { return !kinds[k.kind].isLarge })
	sample := lo.PickByKeys(used, lo.Samples(small, mostChecked))
	b.mu.Lock()
	defer b.mu.Unlock()
	b.toCheck = sample
}

// run is the loop. It ends when nobody waits, so an idle server asks nothing.
func (b *Barrier) run() {
	for waiters, wanted := b.take(); len(waiters) > 0; waiters, wanted = b.take() {
		got := b.runRound(waiters, wanted)
		if errors.Is(got.err, guard.ErrTimedOut) { // or those who came meanwhile would wait twice as long
			b.mu.Lock()
			waiters, b.queue = append(waiters, b.queue...), nil
			b.mu.Unlock()
		}
		for _, w := range waiters {
			w.done <- got
		}
	}
}

// take returns the next round's waiters, and all that they want.
func (b *Barrier) take() (waiters []*waiter, wanted wants) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.isRunning = len(b.queue) > 0; !b.isRunning {
		return nil, nil
	}
	wanted, b.toCheck = lo.CoalesceMapOrEmpty(b.toCheck), nil
	for len(waiters) < len(b.queue) && len(wanted) < mostShared {
		if w := b.queue[len(waiters)]; !w.hasLeft.Load() {
			maps.Copy(wanted, w.wanted)
		}
		waiters = b.queue[:len(waiters)+1]
	}
	b.queue = slices.Clone(b.queue[len(waiters):])
	return slices.Clip(waiters), wanted
}
