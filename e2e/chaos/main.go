// Command chaos runs two servers and two workers on a local stack, breaks things by a seeded
// schedule while clients work, and has package history judge what they saw. With -failover it
// takes the primary of a replicated store away. With -soak it breaks nothing,
// and watches the processes' memory, goroutines and connections instead.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/samber/lo"

	"github.com/refract/refract/devstack"
)

type options struct {
	binary, release, failover, search string
	seed                              uint64
	seeds, operations, faults, writes int
	soak                              time.Duration
	timed                             bool
}

func main() {
	var o options
	flag.StringVar(&o.binary, "binary", "bin/refract", "the program to test")
	flag.StringVar(&o.release, "release", "", "the last release's program, for -failover upgrade")
	flag.Uint64Var(&o.seed, "seed", rand.Uint64N(1_000_000), "the first seed")
	flag.IntVar(&o.seeds, "seeds", 1, "how many seeds to run, each on empty databases")
	flag.IntVar(&o.operations, "operations", 10_000, "the least operations for each seed")
	flag.IntVar(&o.faults, "faults", 15, "the least faults for each seed")
	flag.IntVar(&o.writes, "writes", 50, "how many of a person's hundred acts are writes")
	flag.DurationVar(&o.soak, "soak", 0, "run a steady load for this long instead")
	flag.BoolVar(&o.timed, "timed", false, "also fail if a recovery or an answer takes too long, which needs a quiet machine")
	flag.StringVar(&o.failover, "failover", "", "fail a store over instead: "+strings.Join(slices.Sorted(maps.Keys(failovers)), ", "))
	flag.StringVar(&o.search, "search", string(devstack.OpenSearch), "the search engine: opensearch or elasticsearch")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	if err := run(ctx, o); err != nil {
		fmt.Fprintln(os.Stderr, "chaos:", err)
		defer os.Exit(1)
	}
}

// seedsPerStack keeps earlier seeds' data from slowing every backup and every start of a store.
const seedsPerStack = 5

func run(ctx context.Context, o options) (err error) {
	if o.binary, err = filepath.Abs(o.binary); err != nil {
		return err
	}
	if o.failover != "" && failovers[o.failover] == nil {
		return fmt.Errorf("there is no failover of %q", o.failover)
	}
	if engine := devstack.Search(o.search); engine != devstack.OpenSearch && engine != devstack.Elasticsearch {
		return fmt.Errorf("there is no search engine called %q", o.search)
	}
	if o.soak > 0 {
		return onNewStack(ctx, o, func(on stack) error { return soak(ctx, on, o) })
	}
	var total outcome
	for seeds := range slices.Chunk(lo.RangeFrom(o.seed, o.seeds), seedsPerStack) {
		if ctx.Err() != nil {
			err = errors.Join(err, ctx.Err())
			break
		}
		err = errors.Join(err, onNewStack(ctx, o, func(on stack) error {
			var part outcome
			defer func() { total.add(part) }()
			for _, seed := range seeds {
				one, err := runSeed(ctx, on, seed, o)
				fmt.Printf("seed %d: %s\n", seed, one.line())
				if part.add(one); err != nil { // which may have left a store down
					return fmt.Errorf("seed %d, after which its stack's other seeds were not run: %w", seed, err)
				}
			}
			return part.verdict(o.timed)
		}))
	}
	fmt.Printf("\nIn all: %s\n%s", total.line(), total.details())
	return err
}

// onNewStack keeps the stack's folder if anything fails, for its logs and histories.
func onNewStack(ctx context.Context, o options, work func(stack) error) (err error) {
	dir, err := os.MkdirTemp("/tmp", "refract-chaos-") // which the servers can enter under root too
	if err != nil {
		return err
	}
	wanted := devstack.Replicated(o.failover)
	wanted.Dir, wanted.Broker, wanted.Search = dir, []string{o.binary, "broker"}, devstack.Search(o.search)
	servers, err := devstack.Start(ctx, wanted)
	if err != nil {
		return err
	}
	defer func() {
		if err = errors.Join(err, servers.Stop()); err != nil {
			err = fmt.Errorf("%w\nThe logs are in %s", err, filepath.Join(dir, "logs"))
			return
		}
		err = os.RemoveAll(dir)
	}()
	if err := servers.Publish(servers.Settings()); err != nil {
		return err
	}
	on := stack{binary: o.binary, dir: dir, settings: servers.Settings()}
	if o.failover == "postgres" {
		if err := on.addStandbys(ctx); err != nil {
			return err
		}
	}
	if o.failover == "upgrade" {
		if err := on.installRelease(o.release); err != nil {
			return err
		}
	}
	return work(on)
}
