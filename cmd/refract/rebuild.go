package main

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/refract/refract/app"
	"github.com/refract/refract/internal/progress"
)

// chosen is the argument that names a projection, or all.
type chosen struct {
	Name  string     `arg:"" help:"A projection, as refract status lists them, or all."`
	Stack localStack `embed:""`
}

// each continues after a failure, so that one store's outage does not block the other stores' projections.
func (c chosen) each(stores *app.Stores, work func(name string, report progress.Func) (string, error)) (failures error) {
	names := []string{c.Name}
	if c.Name == "all" {
		names = stores.Engine().Names()
	}
	for _, name := range names {
		err := say(metered(func(report progress.Func) (string, error) { return work(name, report) }))
		if errors.Is(err, context.Canceled) {
			return err
		}
		if err != nil && len(names) > 1 {
			err = fmt.Errorf("%s: %w", name, err)
		}
		failures = errors.Join(failures, err)
	}
	return failures
}

type rebuildCommand struct {
	Chosen chosen `embed:""`
	Rate   uint   `default:"20000" placeholder:"N" help:"The most entities to backfill in a second, or 0 for no limit (default ${default})."`
}

func (c rebuildCommand) Run(ctx context.Context) error {
	return c.Chosen.Stack.with(func(stores *app.Stores) error {
		err := c.Chosen.each(stores, func(name string, report progress.Func) (string, error) {
			table, err := stores.Engine().Rebuild(ctx, name, int(c.Rate), report)
			return fmt.Sprintf("%s is rebuilt: %s is in use.", name, table), err
		})
		if c.Chosen.Name != "all" || ctx.Err() != nil {
			return err
		}
		// Notifications and windows are not projections. If a wiped broker lost their events, only a replay restores them.
		return errors.Join(err, replay(ctx, stores, time.Unix(0, 0)))
	})
}

type rollbackCommand struct {
	Name  string     `arg:"" help:"A projection, as refract status lists them."`
	Stack localStack `embed:""`
}

func (c rollbackCommand) Run(ctx context.Context) error {
	return c.Stack.with(func(stores *app.Stores) error {
		table, err := metered(func(report progress.Func) (string, error) { return stores.Engine().Rollback(ctx, c.Name, report) })
		return say(fmt.Sprintf("%s is rolled back: %s is in use.", c.Name, table), err)
	})
}

type pruneCommand struct {
	Chosen chosen `embed:""`
}

func (c pruneCommand) Run(ctx context.Context) error {
	return c.Chosen.Stack.with(func(stores *app.Stores) error {
		return c.Chosen.each(stores, func(name string, _ progress.Func) (string, error) {
			dropped, err := stores.Engine().Prune(ctx, name)
			if len(dropped) == 0 {
				return name + " has nothing to prune.", err
			}
			return fmt.Sprintf("%s is pruned of %s.", name, strings.Join(dropped, " and ")), err
		})
	})
}
