package main

import (
	"context"
	"fmt"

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
	if err := app.Migrate(ctx, settings); err != nil {
		return err
	}
	fmt.Println("The databases are up to date.")
	return nil
}
