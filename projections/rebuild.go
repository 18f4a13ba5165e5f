package projections

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"time"

	"golang.org/x/time/rate"

	"github.com/refract/refract/internal/docstore"
	"github.com/refract/refract/internal/each"
	"github.com/refract/refract/internal/loop"
	"github.com/refract/refract/internal/progress"
	"github.com/refract/refract/projections/db"
)

const (
	// catchUpFor is how long a switch waits for a generation's consumer.
	catchUpFor = 2 * time.Minute
	// noticedAfter is when every process has had the time to see a change of generations, and to finish its batch.
	noticedAfter = 5 * followEvery
)

// ErrDiffers says that a new generation failed its comparison with the owner.
var ErrDiffers = errors.New("the new generation differs from its owner")

// lineage is one projection's generations, by what each is for. There is at most one of each, but for the retired.
type lineage map[State][]Copy

// change holds a projection for one rebuild, rollback or prune at a time.
func (e Engine) change(ctx context.Context, name string, work func(Runner, lineage) error) error {
	projection, err := e.named(name)
	if err != nil {
		return err
	}
	ran, err := e.Main.Alone(ctx, "change "+name, func() error {
		if err := e.record(ctx); err != nil {
			return err
		}
		l, err := e.lineage(ctx, name)
		if err != nil {
			return err
		}
		return work(projection, l)
	})
	if err == nil && !ran {
		return fmt.Errorf("another process is rebuilding, rolling back or pruning %s", name)
	}
	return err
}

func (e Engine) lineage(ctx context.Context, name string) (lineage, error) {
	copies, err := e.Copies(ctx)
	return each.Group(each.Where(copies, func(c Copy) bool { return c.Layout.Name == name }), func(c Copy) State { return c.State }), err
}

// Rebuild fills a new generation beside the one in use, at no more than perSecond entities (0 for any rate), and switches
// to it if it equals the owner. It resumes one that was cut off. It returns the table that is now in use.
func (e Engine) Rebuild(ctx context.Context, name string, perSecond int, report progress.Func) (table string, err error) {
	err = e.change(ctx, name, func(projection Runner, l lineage) error {
		active := l[Active][0]
		if reset := active.resetter(); reset != nil {
			table = active.Name()
			if err := cmp.Or(active.fill(ctx, nil, nil), reset(ctx)); err != nil {
				return err
			}
			return db.New(e.Main).Reshape(ctx, active.Layout.Shape, name)
		}
		next, err := e.building(ctx, projection, l)
		if err != nil {
			return err
		}
		table = next.Name()
		if err := e.backfill(ctx, next, perSecond, report); err != nil {
			return err
		}
		if err := e.prove(ctx, next, report); errors.Is(err, ErrDiffers) {
			return errors.Join(fmt.Errorf("%w; it is discarded, and %s stays in use", err, active.Name()), e.retire(ctx, name, Building))
		} else if err != nil {
			return err
		}
		report("switching to "+table, 0, 0)
		if err := e.activate(ctx, next); err != nil {
			return err
		}
		return e.retire(ctx, name)
	})
	return table, err
}

// activate checks the generation's state once more, since a lock can be lost without notice.
func (e Engine) activate(ctx context.Context, c Copy) error {
	switched, err := db.New(e.Main).Activate(ctx, c.Number, c.Layout.Name)
	if err == nil && switched == 0 {
		return fmt.Errorf("another process has pruned or activated %s", c.Name())
	}
	return err
}

// building returns the generation that a rebuild has begun, unless a wipe or a release has spoilt it, or begins one.
func (e Engine) building(ctx context.Context, projection Runner, l lineage) (Copy, error) {
	layout, queries := projection.Layout(), db.New(e.Main)
	if begun := l[Building]; len(begun) > 0 {
		if intact, err := begun[0].holdsItsStart(ctx); err != nil || intact && !begun[0].Outdated() {
			return begun[0], err
		}
		if err := e.retire(ctx, layout.Name, Building); err != nil {
			return Copy{}, err
		}
	}
	number, err := queries.NextGeneration(ctx, layout.Name)
	if err != nil {
		return Copy{}, err
	}
	next := projection.at(e.Stores, Generation{Generation: docstore.Generation{Number: number, Shape: layout.Shape}, Layout: layout, State: Building})
	// After a restore from backup, the number may have been used.
	if err := next.drop(ctx); err != nil {
		return Copy{}, err
	}
	// The backfill begins later than this, so it holds whatever the events until now would bring.
	if err := e.Kafka.SkipToEnd(ctx, next.Consumer()); err != nil {
		return Copy{}, err
	}
	return next, queries.BeginGeneration(ctx, layout.Name, number, layout.Shape)
}

// holdsItsStart tells whether the first slice of a backfill is still in the table.
func (r running[K]) holdsItsStart(ctx context.Context) (holds bool, err error) {
	if !r.Layout().Fits(r.generation) {
		return false, nil
	}
	ctx, holds = r.on(ctx), true
	keys, err := r.Scan(ctx, *new(K), sliceSize)
	if err = cmp.Or(err, r.Table.Create(ctx)); err != nil {
		return false, err
	}
	err = r.Build(ctx, keys, func(docs []docstore.Doc) error {
		found, err := r.Table.Inspect(ctx, each.To(docs, docstore.Doc.Ref))
		holds = holds && len(found) == len(docs)
		return err
	})
	return holds, err
}

func (e Engine) backfill(ctx context.Context, c Copy, perSecond int, report progress.Func) error {
	pace := rate.NewLimiter(rate.Inf, sliceSize)
	if perSecond > 0 {
		pace = rate.NewLimiter(rate.Limit(perSecond), sliceSize)
		pace.AllowN(time.Now(), sliceSize) // no head start
	}
	stage, filled := "filling "+c.Name(), c.Filled
	report(stage, filled, 0)
	return c.fill(ctx, c.checkpoint, func(checkpoint json.RawMessage, entities int) error {
		filled += int64(entities)
		if err := db.New(e.Main).Checkpoint(ctx, db.CheckpointParams{Projection: c.Layout.Name, Number: c.Number, Checkpoint: checkpoint, Filled: filled}); err != nil {
			return err
		}
		report(stage, filled, 0)
		return pace.WaitN(ctx, entities)
	})
}

func (e Engine) catchUp(ctx context.Context, c Copy, report progress.Func) error {
	report("catching up "+c.Name(), 0, 0)
	if err := e.Kafka.Await(ctx, catchUpFor, e.outboxesOf(c.Consumer()), c.Consumer()); err != nil {
		return fmt.Errorf("%w: see that a worker is running", err)
	}
	left, err := e.RepairAll(ctx, c, progress.Silent)
	if err == nil && left > 0 {
		return fmt.Errorf("%d documents of %s are still in the repair queue", left, c.Name())
	}
	return err
}

func (e Engine) prove(ctx context.Context, c Copy, report progress.Func) error {
	if err := e.catchUp(ctx, c, report); err != nil {
		return err
	}
	findings, err := c.audit(ctx, AuditOptions{limit: e.AuditLimit, search: true}, report)
	switch {
	case err != nil:
		return err
	case findings.Wrong() > 0:
		return fmt.Errorf("%w in %d documents: %s", ErrDiffers, findings.Wrong(), strings.Join(findings.Examples, ", "))
	case findings.Stalled:
		return fmt.Errorf("the consumer of %s fell behind during the comparison", c.Name())
	}
	return nil
}

// Rollback goes back to the previous generation, and keeps the one that it leaves. It returns the table that is now in use.
func (e Engine) Rollback(ctx context.Context, name string, report progress.Func) (table string, err error) {
	err = e.change(ctx, name, func(_ Runner, l lineage) error {
		if len(l[Previous]) == 0 {
			return fmt.Errorf("%s has no previous generation", name)
		}
		previous := l[Previous][0]
		if table = previous.Name(); !previous.Kept() {
			return fmt.Errorf("%s has a shape that this release does not keep current", table)
		}
		if ready, err := previous.Ready(ctx); err != nil || !ready {
			return cmp.Or(err, fmt.Errorf("%s is still being filled", table))
		}
		if err := e.catchUp(ctx, previous, report); err != nil {
			return err
		}
		return e.activate(ctx, previous)
	})
	return table, err
}

// Prune drops every generation but the one in use, also that of an unfinished rebuild, and returns their names.
func (e Engine) Prune(ctx context.Context, name string) (dropped []string, err error) {
	err = e.change(ctx, name, func(_ Runner, l lineage) error {
		dropped = each.To(slices.Concat(l[Previous], l[Building], l[Retired]), Copy.Name)
		return e.retire(ctx, name, Previous, Building)
	})
	return dropped, err
}

// retire drops the generations in some states, and any that are retired already, once no process uses them.
func (e Engine) retire(ctx context.Context, name string, states ...State) error {
	queries := db.New(e.Main)
	if err := queries.Retire(ctx, name, each.To(states, func(s State) string { return string(s) })); err != nil {
		return err
	}
	l, err := e.lineage(ctx, name)
	if err != nil || len(l[Retired]) == 0 {
		return err
	}
	if !loop.Pause(ctx, noticedAfter) {
		return ctx.Err()
	}
	for _, c := range l[Retired] {
		if err := c.drop(ctx); err != nil {
			return err
		}
		// This is only tidiness, and may not be allowed: the broker expires an idle group by itself.
		if err := e.Kafka.Forget(ctx, c.Consumer()); err != nil {
			slog.WarnContext(ctx, "left a consumer group to expire", "consumer", c.Name(), "error", err)
		}
		if err := queries.ForgetGeneration(ctx, c.Name(), name, c.Number); err != nil {
			return err
		}
	}
	return nil
}
