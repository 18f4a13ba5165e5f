package projections

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"

	"github.com/bradenaw/juniper/xslices"
	"github.com/samber/lo"

	"github.com/refract/refract/internal/loop"
	"github.com/refract/refract/internal/progress"
	"github.com/refract/refract/internal/store/docstore"
	"github.com/refract/refract/projections/db"
	"github.com/refract/refract/relay"
)

// lineage is one projection's generations, by state. Only RETIRED can have more than one.
type lineage map[State][]Copy

var errBeingChanged = errors.New("another process is rebuilding, rolling back or pruning")

// change locks a projection, so that only one rebuild, rollback or prune runs at a time.
func (e Engine) change(ctx context.Context, name string, work func(Runner, lineage) error) error {
	projection, err := e.named(name)
	if err != nil {
		return err
	}
	ran, err := e.Main.Exclusively(ctx, "change "+name, func() error {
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
		return fmt.Errorf("%w %s", errBeingChanged, name)
	}
	return err
}

func (e Engine) lineage(ctx context.Context, name string) (lineage, error) {
	copies, err := e.Copies(ctx)
	return lo.GroupBy(lo.Filter(copies, func(c Copy, _ int) bool { return c.Layout.Name == name }), func(c Copy) State { return c.State }), err
}

// activate checks the generation's state once more, since a lock can be lost without notice.
func (e Engine) activate(ctx context.Context, c Copy) error {
	switched, err := db.New(e.Main).Activate(ctx, c.Number, c.Layout.Name)
	if err == nil && switched == 0 {
		return fmt.Errorf("another process has pruned or activated %s", c.Name())
	}
	return err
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
			return cmp.Or(err, fmt.Errorf("%s is still being backfilled", table))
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
		dropped = xslices.Map(slices.Concat(l[Previous], l[Building], l[Retired]), Copy.Name)
		return e.retire(ctx, name, Previous, Building)
	})
	return dropped, err
}

// retire drops the generations in some states, and any that are retired already, once no process uses them.
func (e Engine) retire(ctx context.Context, name string, states ...State) error {
	queries := db.New(e.Main)
	if err := queries.Retire(ctx, name, xslices.Map(states, func(s State) string { return string(s) })); err != nil {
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
		// This may fail for lack of a permission, which is harmless: the broker expires an idle group by itself.
		if err := e.Kafka.Forget(ctx, c.Consumer()); err != nil {
			slog.WarnContext(ctx, "left a consumer group to expire", "consumer", c.Name(), "error", err)
		}
		if err := (relay.Held{Main: e.Main}).Forget(ctx, c.Consumer()); err != nil {
			return err
		}
		if err := queries.ForgetGeneration(ctx, c.Name(), name, c.Number); err != nil {
			return err
		}
	}
	return nil
}

// dropStrays drops a projection's tables that PostgreSQL does not know, as after a restore from before a rebuild.
// Nothing keeps those current, so they would hold erased text for good.
func (e Engine) dropStrays(ctx context.Context, name string) error {
	if strays, err := e.strays(ctx, name); err != nil || len(strays) == 0 {
		return err
	}
	// Until every worker has reloaded the generations, one may write to such a table and so recreate it.
	if !loop.Pause(ctx, noticedAfter) {
		return ctx.Err()
	}
	strays, err := e.strays(ctx, name)
	for _, stray := range strays {
		if err := stray.drop(ctx); err != nil {
			return err
		}
		slog.InfoContext(ctx, "dropped a table that PostgreSQL does not know", "table", stray.Name())
	}
	return err
}

func (e Engine) strays(ctx context.Context, name string) (strays []Copy, err error) {
	projection, err := e.named(name)
	if err != nil {
		return nil, err
	}
	// A generation's row is written before its table is made, so the tables are listed first.
	numbers, err := projection.Generations(ctx)
	if err != nil {
		return nil, err
	}
	copies, err := e.Copies(ctx)
	if err != nil {
		return nil, err
	}
	for _, number := range numbers {
		if !slices.ContainsFunc(copies, func(c Copy) bool { return c.Layout.Name == name && c.Number == number }) {
			strays = append(strays, projection.at(e.Stores, Generation{Generation: docstore.Generation{Number: number}, Layout: projection.Layout()}))
		}
	}
	return strays, nil
}
