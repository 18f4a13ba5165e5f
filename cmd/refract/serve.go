package main

import (
	"cmp"
	"context"

	"github.com/refract/refract/app"
)

type serveCommand struct {
	Listen address `placeholder:"ADDR" help:"The address to listen on, instead of REFRACT_LISTEN."`
}

func (c serveCommand) Run(ctx context.Context) error {
	settings, err := app.ReadSettings(givenSettings())
	if err != nil {
		return err
	}
	settings.StartLogging()
	listener, err := app.Listen(cmp.Or(string(c.Listen), settings.Listen))
	if err != nil {
		return err
	}
	return app.Serve(ctx, settings, listener)
}
