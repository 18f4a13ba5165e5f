package main

import (
	"context"

	"github.com/alecthomas/kong"

	"github.com/refract/refract/internal/devstack"
)

// drillCommand serves for each of the four drills, and takes its action from the name that it was called by.
type drillCommand struct {
	Name string `arg:"" enum:"postgres,bills-1,bills-2,mongo,redis,kafka,search,workers" help:"One of ${enum}."`
}

func (c drillCommand) Run(ctx context.Context, dev *devCommand, called *kong.Context) error {
	dir, err := dev.Stack.dir()
	if err != nil {
		return err
	}
	return devstack.Drill(ctx, dir, called.Selected().Name, c.Name)
}
