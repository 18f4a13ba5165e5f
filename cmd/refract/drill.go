package main

import (
	"context"
	"fmt"

	"github.com/alecthomas/kong"

	"github.com/refract/refract/devstack"
)

// drillCommand implements stop, freeze and start. The name that it was called by is the action.
type drillCommand struct {
	Name string `arg:"" enum:"postgres, bills-1, bills-2, mongo, redis, kafka, search, workers" help:"One of ${enum}."`
}

func (c drillCommand) Run(ctx context.Context, dev *devCommand, called *kong.Context) error {
	return drill(ctx, dev.Stack, called.Selected().Name, c.Name)
}

type wipeCommand struct {
	Name string `arg:"" enum:"mongo, redis, kafka, search" help:"One of ${enum}."`
}

func (c wipeCommand) Run(ctx context.Context, dev *devCommand) error {
	return drill(ctx, dev.Stack, "wipe", c.Name)
}

var drillOutcomes = map[string]string{"stop": "Stopped", "freeze": "Froze", "wipe": "Wiped and restarted", "start": "Started"}

func drill(ctx context.Context, stack localStack, action, name string) error {
	dir, err := stack.dir()
	if err != nil {
		return err
	}
	return say(fmt.Sprintf("%s %s.", drillOutcomes[action], name), devstack.Drill(ctx, dir, action, name))
}
