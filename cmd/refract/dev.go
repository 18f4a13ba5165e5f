package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"

	"github.com/samber/lo"
	"golang.org/x/sync/errgroup"

	"github.com/refract/refract/app"
	"github.com/refract/refract/app/demo"
	"github.com/refract/refract/devstack"
)

type devCommand struct {
	Stack localStack `embed:""`

	Up     upCommand    `cmd:"" default:"withargs" help:"Install and start the stores, migrate, load demo data, and serve until interrupted. Plain \"dev\" does this."`
	Stop   drillCommand `cmd:"" help:"Drill: stop one part of the running stack."`
	Freeze drillCommand `cmd:"" help:"Drill: suspend one part, so that it accepts connections and never answers."`
	Wipe   wipeCommand  `cmd:"" help:"Drill: empty a derived store, and start it again."`
	Start  drillCommand `cmd:"" help:"Drill: start or thaw one part."`
}

// Help shows the flags of the default command, which kong leaves out.
func (devCommand) Help() string {
	return "To run everything:\n\n\trefract dev [--dir=D] [--listen=ADDR] [--kafka=embedded|apache] [--search=opensearch|elasticsearch] [--no-demo]"
}

type upCommand struct {
	Listen address          `placeholder:"ADDR" help:"The address of the API and the playground (default 127.0.0.1:8080)."`
	Kafka  *devstack.Kafka  `enum:"embedded,apache" placeholder:"KIND" help:"Which Kafka to run: embedded, or apache for Apache Kafka from Maven (default the one that the folder has, or embedded)."`
	Search *devstack.Search `enum:"opensearch,elasticsearch" placeholder:"KIND" help:"Which search engine to run: opensearch, or elasticsearch from Maven (default the one that the folder has, or opensearch)."`
	NoDemo bool             `help:"Load no demo data."`
}

func (c upCommand) Run(ctx context.Context, dev *devCommand) (err error) {
	// In `make dev | tee log`, Ctrl-C ends the reader too. The next line printed must not kill us before the servers have stopped.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	given, err := app.ReadSettings(givenSettings())
	if err != nil {
		return err
	}
	given.StartLogging()
	// The port is opened first, so that a clash is reported before the slow part.
	listener, err := app.Listen(cmp.Or(string(c.Listen), given.Listen))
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
	stack, err := devstack.Start(ctx, devstack.Options{
		Dir: dir, Progress: os.Stdout, Broker: []string{self, "broker"}, Kafka: lo.FromPtr(c.Kafka), Search: lo.FromPtr(c.Search),
	})
	if err != nil {
		return err
	}
	// The API stops first, and would spend many seconds closing its connections to a frozen store.
	beginStopping := sync.OnceValue(func() error {
		fmt.Println("Stopping…")
		return stack.Thaw()
	})
	context.AfterFunc(ctx, func() { _ = beginStopping() })
	defer func() { err = errors.Join(err, beginStopping(), stack.Stop()) }()

	variables := devSettings(stack, listener)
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
	settings.AdminListen = "" // the workers have it
	parts.Go(func() error { return app.Serve(ctx, settings, listener, c.accounts()...) })
	parts.Go(func() error {
		crashes := stack.Watch(ctx)
		if err := awaitReadModels(ctx, settings, crashes, stack.Log("workers")); err != nil {
			return err
		}
		if err := c.welcome(settings, dev.Stack, dir); err != nil {
			return err
		}
		for crash := range crashes {
			fmt.Printf("%v. To start it again: %s\n", crashed(crash), dev.Stack.commandLine("dev start "+crash.Name))
		}
		return nil
	})
	return parts.Wait()
}

// devSettings overrides the stack's settings with the given ones.
// It prints each override, since a variable left over in a shell would otherwise be hard to trace.
func devSettings(stack *devstack.Stack, listener net.Listener) map[string]string {
	variables, given := stack.Settings(), givenSettings()
	for _, name := range slices.Sorted(maps.Keys(given)) {
		setting := strings.TrimSuffix(name, app.FileSuffix)
		if own, ok := variables[setting]; ok && own != given[name] {
			fmt.Printf("Using %s from the environment instead of the local stack's.\n", name)
		}
		delete(variables, setting)
		variables[name] = given[name]
	}
	// A frontend in development is served from another port of this machine.
	if origins := app.Prefix + "ALLOWED_ORIGINS"; given[origins]+given[origins+app.FileSuffix] == "" {
		variables[origins] = "http://localhost:*,http://127.0.0.1:*"
	}
	delete(variables, app.Prefix+"LISTEN"+app.FileSuffix)
	variables[app.Prefix+"LISTEN"] = listener.Addr().String()
	return variables
}

// prepare migrates, and loads the demo data once for each folder.
func (c upCommand) prepare(ctx context.Context, settings app.Settings, dir string) error {
	fmt.Println("Migrating…")
	if err := app.Migrate(ctx, settings); err != nil {
		return err
	}
	// The marker is kept with the data, so that deleting the data deletes it too.
	loaded := filepath.Join(dir, "data", "demo-loaded")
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

func environment(variables map[string]string) (lines []string) {
	for name, value := range variables {
		lines = append(lines, name+"="+value)
	}
	return lines
}
