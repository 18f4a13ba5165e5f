package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sync/errgroup"
)

const nextProgram = ".next"

// installRelease has the processes start through a link to the release's program. Beside it lies a link to the program under test.
func (on *stack) installRelease(release string) error {
	release, err := filepath.Abs(release)
	link := filepath.Join(on.dir, "refract")
	err = cmp.Or(err, os.Symlink(release, link), os.Symlink(on.binary, link+nextProgram))
	on.binary, on.isOnRelease = link, true
	return err
}

// upgrade follows the changelog's steps. It times the downtime from the first signal to the first answer.
func (s *schedule) upgrade(ctx context.Context) error {
	c := s.cluster
	each := func(step func(*process) error) func() error {
		return func() error {
			var all errgroup.Group
			for _, p := range c.processes() {
				all.Go(func() error { return step(p) })
			}
			return all.Wait()
		}
	}
	run := func(args ...string) func() error { return func() error { _, err := c.Run(ctx, args...); return err } }
	replace := func() error {
		began := time.Now()
		var stopped time.Duration
		err := inOrder(each((*process).Stop), s.noting(&stopped), func() error { return os.Rename(c.Binary+nextProgram, c.Binary) }, run("migrate"), each((*process).Start),
			func() error { return s.world.prober.retry(ctx, `{ feed { edges { cursor } } }`, nil).err })
		fmt.Printf("The API was down for %.1f s, with %d posts\n", time.Since(began).Seconds(), s.world.postCount())
		s.world.isOnRelease.Store(false)
		s.world.history.Upgrade(stopped)
		return err
	}
	return inOrder(pausing(ctx, 20*time.Second), func() error { return s.begin(fault{name: "upgrade", target: "every process", begin: replace}) },
		run("rebuild", "bills"), run("rebuild", "post_search"), run("rebuild", "user_search"), run("rebuild", "feed_features"), run("prune", "all"),
		func() error { return s.awaitFlow(ctx, "the upgrade's last step") }, pausing(ctx, 20*time.Second))
}

func (w *world) postCount() int {
	w.mu.Lock()
	defer w.mu.Unlock()
	return len(w.posts)
}
