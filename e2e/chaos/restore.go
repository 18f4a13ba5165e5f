package main

import (
	"context"
	"fmt"
	"time"

	"github.com/refract/refract/devstack"
	"github.com/refract/refract/e2e/chaos/history"
	"github.com/refract/refract/internal/loop"
)

const restored = "restore the main database"

// restore takes a base backup of the main database while the clients work, and puts it back some seconds later.
// The bill databases stay as they are. Nothing is flushed or restarted to help Refract notice.
func (s *schedule) restore(ctx context.Context) error {
	// A restore across a move or a promotion loses the shard's placement, which takes an operator to repair.
	if err := s.chores["move"].wait(); err != nil {
		return err
	}
	var r history.Restore
	during := func(span *history.Span, step func(context.Context, string) error) func() error {
		return func() error {
			span.Begin = s.world.now()
			defer func() { span.End = s.world.now() }()
			return step(ctx, s.cluster.dir)
		}
	}
	faults := []fault{{restored, "postgres", rollback, during(&r.Copy, devstack.BackUp), during(&r.Back, devstack.Restore)}}
	// The second fault outlasts the restore, so that what it holds from the lost history arrives afterwards.
	// It is never on a server, whose held-up createPost would then run again, with its idempotency key lost.
	store := pick(s.random, "mongo", "redis", "search", "kafka")
	faults = append(faults, pick(s.random, nil, nil,
		[]fault{s.processFault(pick(s.random, s.cluster.workers...))}, []fault{s.freezeStore(ctx, store)}, []fault{s.rebuild(ctx)})...)
	for _, f := range faults {
		if err := s.begin(f); err != nil {
			return err
		}
		loop.Pause(ctx, pick[time.Duration](s.random, 2, 3, 4)*time.Second)
	}
	for _, f := range faults {
		if err := f.undo(); err != nil {
			return fmt.Errorf("undo %s: %w", f, err)
		}
	}
	s.note("what was written from %.3f to %.3f is lost", r.Copy.End.Seconds(), r.Back.Begin.Seconds())
	history.Add(s.world.history, &s.world.history.Restores, r)
	return s.awaitFlow(ctx, recoveries[rollback])
}
