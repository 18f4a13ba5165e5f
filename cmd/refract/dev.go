package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/refract/refract/app"
	"github.com/refract/refract/app/demo"
	"github.com/refract/refract/internal/auth"
	"github.com/refract/refract/internal/devstack"
)

const demoTokenTTL = 30 * 24 * time.Hour

type devCommand struct {
	Stack localStack `embed:""`

	Up     upCommand    `cmd:"" default:"withargs" help:"Install and start the stores, migrate, load demo data, and serve until interrupted. The default."`
	Stop   drillCommand `cmd:"" help:"Drill: stop one part of the running stack."`
	Freeze drillCommand `cmd:"" help:"Drill: suspend one part, so that it accepts connections and never answers."`
	Wipe   drillCommand `cmd:"" help:"Drill: empty a derived store, and start it again."`
	Start  drillCommand `cmd:"" help:"Drill: start or thaw one part."`
}

type upCommand struct {
	Listen string `placeholder:"ADDR" help:"The address of the API and the playground (default 127.0.0.1:8080)."`
	NoDemo bool   `help:"Load no demo data."`
}

func (c upCommand) Run(ctx context.Context, dev *devCommand) (err error) {
	given, err := app.ReadSettings(givenSettings())
	if err != nil {
		return err
	}
	// The port is taken first, so that a clash is told before the slow part.
	listener, err := app.Listen(cmp.Or(c.Listen, given.Listen))
	if err != nil {
		return err
	}
	defer func() { _ = listener.Close() }()
	dir, err := dev.Stack.dir()
	if err != nil {
		return err
	}
	self, err := os.Executable()
	if err != nil {
		return err
	}
	stack, err := devstack.Start(ctx, devstack.Options{Dir: dir, Progress: os.Stdout, Broker: []string{self, "broker"}})
	if err != nil {
		return err
	}
	defer func() {
		fmt.Println("Stopping…")
		err = errors.Join(err, stack.Stop())
	}()

	variables := stack.Settings()
	maps.Copy(variables, givenSettings())
	variables[app.Prefix+"LISTEN"] = listener.Addr().String()
	settings, err := app.ReadSettings(variables)
	if err != nil {
		return err
	}
	if err := c.prepare(ctx, settings, dir); err != nil {
		return err
	}
	if err := cmp.Or(stack.Publish(variables), stack.StartWorkers(ctx, []string{self, "work"}, environment(variables))); err != nil {
		return err
	}
	parts, ctx := errgroup.WithContext(ctx)
	parts.Go(func() error { return app.Serve(ctx, settings, listener) })
	parts.Go(func() error { return c.announce(ctx, settings, dir) })
	return parts.Wait()
}

// prepare migrates, and loads the demo data once for each folder.
func (c upCommand) prepare(ctx context.Context, settings app.Settings, dir string) error {
	fmt.Println("Migrating…")
	if err := app.Migrate(ctx, settings); err != nil {
		return err
	}
	loaded := filepath.Join(dir, "demo-loaded")
	if _, err := os.Stat(loaded); c.NoDemo || err == nil {
		return nil
	}
	fmt.Println("Loading the demo data…")
	stores, err := app.Open(settings)
	if err != nil {
		return err
	}
	defer stores.Close()
	if err := demo.Load(ctx, stores.Writers()); err != nil {
		return err
	}
	return os.WriteFile(loaded, nil, 0o600)
}

// announce waits until every screen can answer, and says how to get in.
func (c upCommand) announce(ctx context.Context, settings app.Settings, dir string) error {
	fmt.Println("Filling the read models…")
	if err := app.AwaitProjections(ctx, settings); err != nil {
		return err
	}
	fmt.Printf("\nRefract is ready. Ctrl-C stops it. Data and logs are in %s.\n\nPlayground: http://%s/\n\n", dir, settings.Listen)
	if c.NoDemo {
		fmt.Println("Get a token with: refract token SUBJECT")
		return nil
	}
	tokens, err := settings.Tokens()
	if err != nil {
		return err
	}
	for _, who := range [][2]string{{"a demo person", demo.Person}, {"a demo merchant owner", demo.MerchantOwner}} {
		token, err := tokens.Sign(auth.Caller{Subject: who[1], ExpiresAt: time.Now().Add(demoTokenTTL)})
		if err != nil {
			return err
		}
		fmt.Printf("Headers for %s, %s:\n{\"Authorization\": \"Bearer %s\"}\n\n", who[1], who[0], token)
	}
	return nil
}

func environment(variables map[string]string) (lines []string) {
	for name, value := range variables {
		lines = append(lines, name+"="+value)
	}
	return lines
}
