package main

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"time"

	"golang.org/x/time/rate"

	"github.com/refract/refract/e2e/chaos/history"
	"github.com/refract/refract/internal/loop"
)

// schedule breaks things in episodes. The seed decides what and for how long, but not the timing against the clients.
type schedule struct {
	cluster *cluster
	world   *world
	random  *rand.Rand
	chores  map[string]*chore
	outcome outcome
	pace    rate.Limit
	// inForce holds the faults since events last flowed, and began says when the first of them did.
	inForce []fault
	began   time.Duration
}

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

// episode applies up to three faults for some seconds, undoes them, and waits until events flow again.
func (s *schedule) episode(ctx context.Context) error {
	switch s.random.IntN(16) {
	case 0, 1:
		return s.loseWorker(ctx)
	case 2, 3:
		return s.restore(ctx)
	}
	var faults []fault
	for count := 1 + s.random.IntN(3); len(faults) < count; {
		if next := s.drawFault(ctx); !slices.ContainsFunc(faults, func(f fault) bool { return f.target == next.target }) {
			faults = append(faults, next)
		}
	}
	// A fault that needs its store to be up comes first, and is undone last.
	slices.SortStableFunc(faults, func(a, b fault) int { return cmp.Compare(b.class, a.class) })
	for _, f := range faults {
		if err := s.begin(f); err != nil {
			return err
		}
	}
	// One in five outlasts the leases and the consumers' sessions.
	loop.Pause(ctx, pick[time.Duration](s.random, 1, 2, 2, 3, 11)*time.Second)
	for _, f := range slices.Backward(faults) {
		if err := f.undo(); err != nil {
			return fmt.Errorf("undo %s: %w", f, err)
		}
	}
	return s.awaitFlow(ctx, recoveries[faults[0].class])
}

const lostWorker = "a worker was lost: "

// loseWorker leaves a worker dead or frozen until the other has taken over.
func (s *schedule) loseWorker(ctx context.Context) error {
	f := s.processFault(pick(s.random, s.cluster.workers...))
	if err := s.begin(f); err != nil {
		return err
	}
	return cmp.Or(s.awaitFlow(ctx, lostWorker+f.name), f.undo())
}

func (s *schedule) begin(f fault) error {
	if s.inForce = append(s.inForce, f); len(s.inForce) == 1 {
		s.began = s.world.now()
	}
	s.outcome.faults[f.name]++
	s.note("%s", f)
	if err := f.begin(); err != nil {
		return fmt.Errorf("%s: %w", f, err)
	}
	return nil
}

func (s *schedule) awaitFlow(ctx context.Context, after string) error {
	began := time.Now()
	s.note("waiting")
	defer s.world.pace.SetLimit(s.pace)
	defer time.AfterFunc(trickleAfter, func() { s.world.pace.SetLimit(tricklePerSecond) }).Stop()
	if err := s.world.awaitFlow(ctx); err != nil {
		return fmt.Errorf("after %s: %w", after, err)
	}
	s.note("events flow after %.1f s", time.Since(began).Seconds())
	s.outcome.recoveries[after] = append(s.outcome.recoveries[after], time.Since(began))
	history.Add(s.world.history, &s.world.history.Calms, s.world.now())
	history.Add(s.world.history, &s.world.history.Episodes, history.Episode{
		Span: history.Span{Begin: s.began, End: s.world.now()}, OneStoreDown: len(s.inForce) == 1 && (s.inForce[0].class == outage || s.inForce[0].class == loss),
		SlowsServers: slices.ContainsFunc(s.inForce, func(f fault) bool { return f.class == outage || strings.HasPrefix(f.target, "serve") }),
	})
	s.inForce = nil
	return nil
}

// note keeps a log of the schedule, by the history's clock and by that of the other logs.
func (s *schedule) note(format string, args ...any) {
	if log, err := os.OpenFile(s.cluster.logPath("schedule.log"), os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600); err == nil {
		_, _ = fmt.Fprintf(log, "%s %.3f %s\n", time.Now().Format(time.TimeOnly), s.world.now().Seconds(), fmt.Sprintf(format, args...))
		_ = log.Close()
	}
}
