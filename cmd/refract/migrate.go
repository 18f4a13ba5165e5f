package main

import (
	"context"

	"github.com/refract/refract/app"
)

type migrateCommand struct {
	Stack localStack `embed:""`
}

func (c migrateCommand) Run(ctx context.Context) error {
	settings, err := c.Stack.settings("DATABASE_URL")
	if err != nil {
		return err
	}
	return say("The databases are up to date.", app.Migrate(ctx, settings))
}
