package projections

import (
	"context"
	"encoding/json"
	"log/slog"
	"sync"
	"time"

	"github.com/bradenaw/juniper/xslices"
	"github.com/samber/lo"

	"github.com/refract/refract/internal/loop"
	"github.com/refract/refract/internal/store/docstore"
	"github.com/refract/refract/internal/store/restore"
	"github.com/refract/refract/relay"
)

const (
	// followEvery bounds how long a process takes to notice a change of generations.
	followEvery     = time.Second
	checkReadyEvery = 5 * time.Second
)

// Follower returns the step that reloads which generations are in use. It logs once each rebuild that this release needs.
func (e Engine) Follower() func(context.Context) ([]Copy, error) {
	warned := map[string]bool{}
	return func(ctx context.Context) ([]Copy, error) {
		copies, err := e.Copies(ctx)
		if err != nil {
			return nil, err
		}
		active := map[string]docstore.Generation{}
		for _, c := range lo.Filter(copies, func(c Copy, _ int) bool { return c.State == Active }) {
			if active[c.Layout.Name] = c.Generation.Generation; c.Outdated() && !warned[c.Name()] {
				warned[c.Name()] = true
				slog.WarnContext(ctx, "this release needs a rebuild", "command", "refract rebuild "+c.Layout.Name)
			}
		}
		e.Pointers.Set(active)
		return copies, nil
	}
}

// Follow repeats a Follower's step until ctx ends.
func Follow(ctx context.Context, step func(context.Context) ([]Copy, error)) {
	loop.Poll(ctx, "follow the generations", followEvery, func(ctx context.Context) (bool, error) {
		_, err := step(ctx)
		return false, err
	})
}

// Run backfills every generation and keeps it current, following rebuilds and prunes, until ctx ends and the work has stopped.
func (e Engine) Run(ctx context.Context) {
	var work sync.WaitGroup
	defer work.Wait()
	if loop.Retry(ctx, "record the generations", e.record) != nil {
		return
	}
	follow, tasks := e.Follower(), map[string]context.CancelFunc{}
	Follow(ctx, func(ctx context.Context) ([]Copy, error) {
		copies, err := follow(ctx)
		if err != nil {
			return nil, err
		}
		wanted := e.tasks(copies)
		for name, stop := range tasks {
			if wanted[name] == nil {
				stop()
				delete(tasks, name)
			}
		}
		for name, task := range wanted {
			if tasks[name] == nil {
				ctx, stop := context.WithCancel(ctx)
				tasks[name] = stop
				work.Go(func() { task(ctx) })
			}
		}
		return copies, nil
	})
}

// Consumers lists the Kafka consumers of some generations.
func Consumers(copies []Copy) []relay.Consumer {
	return lo.Filter(xslices.Map(lo.Filter(copies, func(c Copy, _ int) bool { return c.Kept() }), Copy.Consumer), func(c relay.Consumer, _ int) bool { return len(c.Topics) > 0 })
}

func (e Engine) tasks(copies []Copy) map[string]func(context.Context) {
	// This is no generation's own task, which would be stopped as soon as it retired that generation.
	const discarding = "discard wiped rebuilds"
	tasks := map[string]func(context.Context){discarding: func(ctx context.Context) {
		loop.Poll(ctx, discarding, checkReadyEvery, func(ctx context.Context) (bool, error) { return false, e.discardWipedRebuilds(ctx) })
	}}
	for _, consumer := range Consumers(copies) {
		tasks["consume "+consumer.Name] = func(ctx context.Context) { e.Kafka.Consume(ctx, e.Main, consumer) }
	}
	for _, c := range lo.Filter(copies, func(c Copy, _ int) bool { return c.Kept() }) {
		for _, watch := range c.watches() {
			name := "check " + c.Name() + " against " + watch.DB.Name()
			tasks[name] = func(ctx context.Context) { loop.Poll(ctx, name, restore.LookEvery, e.watcher(c, watch)) }
		}
		if c.State != Building { // the rebuild backfills that one
			tasks["backfill "+c.Name()] = func(ctx context.Context) {
				loop.Poll(ctx, "backfill "+c.Name(), checkReadyEvery, func(ctx context.Context) (bool, error) { return false, e.backfillUnlessReady(ctx, c) })
			}
		}
	}
	return tasks
}

// backfillUnlessReady has one worker backfill a table that is new or was wiped.
func (e Engine) backfillUnlessReady(ctx context.Context, c Copy) error {
	if ready, err := c.Ready(ctx); ready || err != nil {
		return err
	}
	_, err := e.Main.Exclusively(ctx, "backfill "+c.Name(), func() error {
		return c.backfill(ctx, nil, func(json.RawMessage, int) error { return nil })
	})
	return err
}
