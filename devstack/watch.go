package devstack

import (
	"context"
	"slices"
	"time"

	"github.com/refract/refract/internal/loop"
)

const watchEvery = time.Second

// A Crash is the exit of a child that no drill stopped.
type Crash struct {
	Name, Log string
}

// Watch reports each crash once. The channel closes when ctx ends.
func (s *Stack) Watch(ctx context.Context) <-chan Crash {
	crashes := make(chan Crash)
	go func() {
		defer close(crashes)
		reported := map[proc]bool{}
		for loop.Pause(ctx, watchEvery) {
			for _, c := range s.folder.newlyDead(ctx, reported) {
				select {
				case <-ctx.Done():
				case crashes <- Crash{Name: c.name, Log: c.log}:
				}
			}
		}
	}()
	return crashes
}

// Log returns the path of a child's output.
func (s *Stack) Log(name string) string { return s.folder.child(name).log }

// newlyDead finds the children that have a record and no process, and adds them to reported.
func (f folder) newlyDead(ctx context.Context, reported map[proc]bool) (found []child) {
	dead := func(name string) bool {
		procs := f.child(name).recorded()
		return len(procs) > 0 && !reported[procs[0]] && !procs[0].alive()
	}
	if !slices.ContainsFunc(childNames(), dead) {
		return nil
	}
	// Halfway through a drill, a stopped child still has its record.
	unlock, err := lockFile(ctx, f.path(drillLock))
	if err != nil {
		return nil
	}
	defer unlock()
	for _, name := range childNames() {
		if c := f.child(name); dead(name) {
			reported[c.recorded()[0]] = true
			found = append(found, c)
		}
	}
	return found
}
