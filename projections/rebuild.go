package projections

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"time"

	"github.com/bradenaw/juniper/xslices"
	"github.com/samber/lo"
	"golang.org/x/time/rate"

	"github.com/refract/refract/internal/progress"
	"github.com/refract/refract/internal/store/docstore"
	"github.com/refract/refract/projections/db"
)

const (
	// catchUpFor is how long a switch waits for a generation's consumer.
	catchUpFor = 2 * time.Minute
	// noticedAfter is when every process has had the time to see a change of generations, and to finish its batch.
	noticedAfter = 5 * followEvery
)

// ErrDiffers says that a new generation failed its comparison with PostgreSQL.
var ErrDiffers = errors.New("the new generation differs from PostgreSQL")

// Rebuild backfills a new generation beside the one in use, at up to perSecond entities (0 for no limit), and switches to it if it matches PostgreSQL.
// It resumes an interrupted rebuild, and returns the table now in use.
func (e Engine) Rebuild(ctx context.Context, name string, perSecond int, report progress.Func) (table string, err error) {
	err = e.change(ctx, name, func(projection Runner, l lineage) error {
		active := l[Active][0]
		if active.isOnDemand() {
			table = active.Name()
			if err := active.backfill(ctx, nil, nil); err != nil {
				return err
			}
			return db.New(e.Main).Reshape(ctx, active.Layout.Shape, name)
		}
		next, err := e.building(ctx, projection, l)
		if err != nil {
			return err
		}
		table = next.Name()
		if err := e.backfillPaced(ctx, next, perSecond, report); err != nil {
			return err
		}
		if err := e.verify(ctx, next, report); errors.Is(err, ErrDiffers) {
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

// building returns an unfinished rebuild's generation. It starts a new one if there is none, or if that was wiped or has an old shape.
func (e Engine) building(ctx context.Context, projection Runner, l lineage) (Copy, error) {
	layout, queries := projection.Layout(), db.New(e.Main)
	if begun := l[Building]; len(begun) > 0 {
		if intact, err := begun[0].hasFirstBatch(ctx); err != nil || intact && !begun[0].Outdated() {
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
	// The backfill starts after this, so it includes the effects of all earlier events.
	if err := e.Kafka.SkipToEnd(ctx, next.Consumer()); err != nil {
		return Copy{}, err
	}
	return next, queries.BeginGeneration(ctx, layout.Name, number, layout.Shape)
}

// discardWipedRebuilds drops each unfinished generation that has no table and that no process is rebuilding.
// Nothing would make that table again, and every sweep of its projection would wait for it.
func (e Engine) discardWipedRebuilds(ctx context.Context) error {
	copies, err := e.Copies(ctx)
	for _, c := range lo.Filter(copies, func(c Copy, _ int) bool { return c.State == Building && c.Kept() && len(c.watches()) > 0 }) {
		// A table gets its era as soon as it is made.
		if era, err := c.eraIn(ctx, c.watches()[0]); err != nil {
			return err
		} else if era != "" {
			continue
		}
		if err := e.change(ctx, c.Layout.Name, func(_ Runner, l lineage) error {
			if len(l[Building]) == 0 || l[Building][0].Number != c.Number {
				return nil
			}
			slog.WarnContext(ctx, "an unfinished rebuild has lost its table, and is discarded", "table", c.Name())
			return e.retire(ctx, c.Layout.Name, Building)
		}); err != nil && !errors.Is(err, errBeingChanged) {
			return err
		}
	}
	return err
}

// hasFirstBatch reports whether a backfill's first batch is still in the table. If not, the table was wiped.
func (r running[K]) hasFirstBatch(ctx context.Context) (holds bool, err error) {
	if !r.Layout().Fits(r.generation) {
		return false, nil
	}
	ctx, holds = r.on(ctx), true
	keys, err := r.Scan(ctx, *new(K), sliceSize)
	if err = cmp.Or(err, r.Table.Create(ctx)); err != nil {
		return false, err
	}
	err = r.Build(ctx, keys, func(docs []docstore.Doc) error {
		found, err := r.Table.Inspect(ctx, xslices.Map(docs, docstore.Doc.Ref))
		holds = holds && len(found) == len(docs)
		return err
	})
	return holds, err
}

func (e Engine) backfillPaced(ctx context.Context, c Copy, perSecond int, report progress.Func) error {
	pace := rate.NewLimiter(rate.Inf, sliceSize)
	if perSecond > 0 {
		pace = rate.NewLimiter(rate.Limit(perSecond), sliceSize)
		pace.AllowN(time.Now(), sliceSize) // no head start
	}
	stage, filled := "backfilling "+c.Name(), c.Filled
	report(stage, filled, 0)
	return c.backfill(ctx, c.checkpoint, func(checkpoint json.RawMessage, entities int) error {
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
	if err := c.await(ctx, catchUpFor); err != nil {
		return fmt.Errorf("%w: see that a worker is running", err)
	}
	left, err := e.RepairAll(ctx, c, progress.Silent)
	if err == nil && left > 0 {
		return fmt.Errorf("%d documents of %s are still in the repair queue", left, c.Name())
	}
	return err
}

func (e Engine) verify(ctx context.Context, c Copy, report progress.Func) error {
	if err := e.catchUp(ctx, c, report); err != nil {
		return err
	}
	findings, err := c.audit(ctx, AuditOptions{limit: e.AuditLimit, isOfNewTable: true}, report)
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
