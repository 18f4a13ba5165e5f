package projections

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/refract/refract/internal/docstore"
	"github.com/refract/refract/internal/each"
	"github.com/refract/refract/internal/loop"
	"github.com/refract/refract/internal/progress"
	"github.com/refract/refract/projections/db"
	"github.com/refract/refract/relay"
)

const (
	// followEvery bounds how long a process takes to notice a change of generations.
	followEvery     = time.Second
	checkReadyEvery = 5 * time.Second
)

// State is what a generation is for.
type State string

const (
	Building State = "BUILDING"
	Active   State = "ACTIVE"
	// Previous is kept current, for a rollback.
	Previous State = "PREVIOUS"
	// Retired is waiting to be dropped.
	Retired State = "RETIRED"
)

// Generation is one table of a projection.
type Generation struct {
	docstore.Generation
	Layout docstore.Layout
	State  State
	// Filled counts the entities that its rebuild has backfilled.
	Filled     int64
	checkpoint json.RawMessage
}

// Outdated says that this release has another shape, so the projection needs a rebuild.
func (g Generation) Outdated() bool { return g.Shape != g.Layout.Shape }

// Kept says that this release's workers keep it current.
func (g Generation) Kept() bool { return g.State != Retired && g.Layout.Fits(g.Generation) }

// Copy is a generation, with what can be done to it.
type Copy struct {
	Generation
	table
}

type table interface {
	Name() string
	Store() string
	Ready(context.Context) (bool, error)
	// Consumer has no topics where the table is filled on demand.
	Consumer() relay.Consumer
	// Versions returns some documents as the table has them, and as their owner would build them. One that is absent is left out.
	Versions(ctx context.Context, refs ...docstore.Ref) (stored, owned map[docstore.Ref]docstore.Stored, err error)
	fill(ctx context.Context, from json.RawMessage, reached func(json.RawMessage, int) error) error
	audit(ctx context.Context, options AuditOptions, report progress.Func) (Findings, error)
	repair(context.Context, []docstore.Ref) (wrong map[docstore.Ref]bool, err error)
	holdsItsStart(context.Context) (bool, error)
	drop(context.Context) error
	resetter() func(context.Context) error
}

func (r running[K]) Store() string { return r.Table.Store() }

// Engine runs all projections.
type Engine struct {
	Stores
	Projections []Runner
	// AuditLimit is the most documents of a table that an audit compares. Of more, it takes a sample.
	AuditLimit int64
}

// Names lists the projections.
func (e Engine) Names() []string {
	return each.To(e.Projections, func(p Runner) string { return p.Layout().Name })
}

func (e Engine) named(name string) (Runner, error) {
	i := slices.Index(e.Names(), name)
	if i < 0 {
		return nil, fmt.Errorf("there is no projection %q, only %s", name, strings.Join(e.Names(), ", "))
	}
	return e.Projections[i], nil
}

// Copies returns the generations that have a table. A projection that no worker has recorded yet is at its first.
func (e Engine) Copies(ctx context.Context) (copies []Copy, err error) {
	rows, err := db.New(e.Main).Generations(ctx)
	if err != nil {
		return nil, err
	}
	byName := each.Group(rows, func(row db.Generation) string { return row.Projection })
	for _, p := range e.Projections {
		layout := p.Layout()
		if byName[layout.Name] == nil {
			copies = append(copies, p.at(e.Stores, Generation{Generation: layout.First(), Layout: layout, State: Active}))
		}
		for _, row := range byName[layout.Name] {
			g := docstore.Generation{Number: row.Number, Shape: row.Shape}
			copies = append(copies, p.at(e.Stores, Generation{g, layout, State(row.State), row.Filled, row.Checkpoint}))
		}
	}
	return copies, nil
}

// InUse returns the active generations.
func (e Engine) InUse(ctx context.Context) ([]Copy, error) {
	copies, err := e.Copies(ctx)
	return each.Where(copies, func(c Copy) bool { return c.State == Active }), err
}

// record stores the first generation of each projection that has none, and with it the shape that it is built with.
func (e Engine) record(ctx context.Context) error {
	return db.New(e.Main).RecordFirst(ctx, e.Names(), each.To(e.Projections, func(p Runner) int { return p.Layout().Shape }))
}

// Follower returns the step that keeps a process's pointers current. It says once which rebuilds this release needs.
func (e Engine) Follower() func(context.Context) ([]Copy, error) {
	warned := map[string]bool{}
	return func(ctx context.Context) ([]Copy, error) {
		copies, err := e.Copies(ctx)
		if err != nil {
			return nil, err
		}
		active := map[string]docstore.Generation{}
		for _, c := range each.Where(copies, func(c Copy) bool { return c.State == Active }) {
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

// Run keeps every generation filled and current, as they come and go, until ctx ends and the work has stopped.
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

func (e Engine) tasks(copies []Copy) map[string]func(context.Context) {
	tasks := map[string]func(context.Context){}
	for _, c := range each.Where(copies, Copy.Kept) {
		if consumer := c.Consumer(); len(consumer.Topics) > 0 {
			tasks["consume "+c.Name()] = func(ctx context.Context) { e.Kafka.Consume(ctx, e.Main, consumer) }
		}
		if c.State != Building { // which its rebuild fills
			tasks["fill "+c.Name()] = func(ctx context.Context) {
				loop.Poll(ctx, "fill "+c.Name(), checkReadyEvery, func(ctx context.Context) (bool, error) { return false, e.fillUnlessReady(ctx, c) })
			}
		}
	}
	return tasks
}

// fillUnlessReady has one worker fill a table that is new, or was wiped.
func (e Engine) fillUnlessReady(ctx context.Context, c Copy) error {
	if ready, err := c.Ready(ctx); ready || err != nil {
		return err
	}
	_, err := e.Main.Alone(ctx, "fill "+c.Name(), func() error {
		return c.fill(ctx, nil, func(json.RawMessage, int) error { return nil })
	})
	return err
}
