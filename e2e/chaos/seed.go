package main

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/samber/lo"
	"golang.org/x/time/rate"

	"github.com/refract/refract/e2e/chaos/history"
	"github.com/refract/refract/internal/loop"
)

const (
	maxPerSecond = 1000
	// A failover leaves some CPU to the replicas.
	failoverPerSecond = 60
	// On a slow machine the people alone can use all the CPU, so that the workers never catch up.
	// They slow down to a trickle during a recovery that has passed every limit in recoveryLimits.
	tricklePerSecond, trickleAfter = 3, 15 * time.Second
	// seedLimit ends a run in which something never recovers.
	seedLimit = 20 * time.Minute
)

func runSeed(ctx context.Context, on stack, seed uint64, o options) (outcome, error) {
	ctx, cancel := context.WithTimeout(ctx, seedLimit)
	defer cancel()
	c, err := startCluster(ctx, on, fmt.Sprint("seed", seed), nil)
	defer c.close()
	if err != nil {
		return outcome{}, err
	}
	w, err := populate(ctx, c, seed, o.writes)
	if err != nil {
		return outcome{}, err
	}
	s := &schedule{cluster: c, world: w, random: rand.New(rand.NewPCG(seed, 0)), chores: map[string]*chore{}, outcome: outcome{faults: map[string]int{}, recoveries: map[string][]time.Duration{}}}
	s.pace = lo.Ternary[rate.Limit](o.failover == "", maxPerSecond, failoverPerSecond)
	err = w.work(ctx, s.pace, func() error {
		if o.failover != "" {
			return failovers[o.failover](s, ctx)
		}
		for s.outcome.faultCount() < o.faults || s.outcome.faults[restored] == 0 {
			episode := s.episode
			if s.outcome.faults[restored] == 0 && s.outcome.faultCount() >= o.faults/2 {
				episode = s.restore
			}
			if err := episode(ctx); err != nil {
				return err
			}
			// The operations are spread over the faults.
			for due := o.operations * min(s.outcome.faultCount(), o.faults) / o.faults; w.operations.Load() < int64(due); {
				if !loop.Pause(ctx, 100*time.Millisecond) {
					return ctx.Err()
				}
			}
		}
		return s.finishChores()
	})
	for _, p := range c.processes() {
		if crash := p.Kill(); crash != nil {
			w.findings = append(w.findings, p.name+": "+crash.Error())
		}
	}
	err = cmp.Or(err, s.outcome.judge(ctx, w))
	return s.outcome, err
}

var recoveryLimits = map[string]time.Duration{
	recoveries[outage]: 10 * time.Second, recoveries[brokenLink]: 10 * time.Second, lostWorker + "kill work": 15 * time.Second,
}

// outcome is what one seed showed, or several.
type outcome struct {
	operations, unanswered, unavailable, deltas int64
	took                                        time.Duration
	faults                                      map[string]int
	// acts counts what the clients achieved, so that a kind which is always refused shows.
	acts       map[string]int
	recoveries map[string][]time.Duration
	violations []string
	// waits are those for an answer while one store was down.
	waits []time.Duration
}

// judge saves a history that broke a promise beside the logs.
func (o *outcome) judge(ctx context.Context, w *world) error {
	o.operations, o.unanswered, o.deltas, o.took = w.operations.Load(), w.unanswered.Load(), int64(len(w.history.Deltas)), w.now()
	for _, failure := range w.history.Failures {
		if failure.Code == "UNAVAILABLE" {
			o.unavailable++
		}
	}
	o.acts = w.history.Acts()
	o.violations, o.waits = w.findings, history.WaitsInOutages(w.history)
	for _, violation := range history.Judge(w.history) {
		o.violations = append(o.violations, violation.String())
	}
	if len(o.violations) == 0 {
		return ctx.Err()
	}
	fmt.Println(strings.Join(o.violations[:min(len(o.violations), 10)], "\n"))
	encoded, err := json.Marshal(w.history)
	return cmp.Or(err, os.WriteFile(w.cluster.logPath("history.json"), encoded, 0o600))
}

func (o *outcome) add(other outcome) {
	if o.faults == nil {
		o.faults, o.acts, o.recoveries = map[string]int{}, map[string]int{}, map[string][]time.Duration{}
	}
	o.operations, o.unanswered, o.unavailable = o.operations+other.operations, o.unanswered+other.unanswered, o.unavailable+other.unavailable
	o.deltas, o.took, o.violations = o.deltas+other.deltas, o.took+other.took, append(o.violations, other.violations...)
	o.waits = append(o.waits, other.waits...)
	for name, count := range other.faults {
		o.faults[name] += count
	}
	for name, count := range other.acts {
		o.acts[name] += count
	}
	for after, times := range other.recoveries {
		o.recoveries[after] = append(o.recoveries[after], times...)
	}
}

func (o outcome) faultCount() int { return lo.Sum(lo.Values(o.faults)) }

func (o outcome) lateAnswers() int {
	return lo.CountBy(o.waits, func(wait time.Duration) bool { return wait > history.Promptly })
}

func (o outcome) line() string {
	return fmt.Sprintf("%d violations in %d operations, %d deltas and %d faults (restores: %d), over %s; %d more requests were UNAVAILABLE and %d unanswered; the slowest answer in an outage took %.2f s",
		len(o.violations), o.operations, o.deltas, o.faultCount(), o.faults[restored], o.took.Round(time.Second), o.unavailable, o.unanswered, lo.Max(o.waits).Seconds())
}

func (o outcome) details() string {
	var lines strings.Builder
	fmt.Fprintf(&lines, "Acknowledged: %s\n", lo.Must(json.Marshal(o.acts)))
	for _, name := range slices.Sorted(maps.Keys(o.faults)) {
		fmt.Fprintf(&lines, "%6d  %s\n", o.faults[name], name)
	}
	for _, after := range slices.Sorted(maps.Keys(o.recoveries)) {
		times := slices.Sorted(slices.Values(o.recoveries[after]))
		fmt.Fprintf(&lines, "Events flowed after %s: median %.1f s, slowest %.1f s, of %d\n", after, times[len(times)/2].Seconds(), times[len(times)-1].Seconds(), len(times))
	}
	fmt.Fprintf(&lines, "With one store down, %d of %d answers took over %s\n", o.lateAnswers(), len(o.waits), history.Promptly)
	return lines.String()
}

func (o outcome) verdict(timed bool) error {
	if len(o.violations) > 0 {
		return fmt.Errorf("%d violations", len(o.violations))
	}
	if timed && o.lateAnswers() > 0 {
		return fmt.Errorf("P5: %d answers were late", o.lateAnswers())
	}
	for after, times := range o.recoveries {
		if limit := lo.Ternary(strings.HasPrefix(after, failedOver), 10*time.Second, recoveryLimits[after]); timed && limit > 0 && slices.Max(times) > limit {
			return fmt.Errorf("after %s, events took more than %s to flow", after, limit)
		}
	}
	return nil
}
