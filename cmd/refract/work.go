package main

import (
	"context"

	"github.com/refract/refract/app"
)

type workCommand struct{}

func (workCommand) Run(ctx context.Context) error {
	settings, err := app.ReadSettings(givenSettings())
	if err != nil {
		return err
	}
	settings.StartLogging()
	return app.Work(ctx, settings)
}
