package main

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"strings"

	"github.com/caarlos0/env/v11"

	"github.com/refract/refract/app"
	"github.com/refract/refract/devstack"
)

// givenSettings returns the REFRACT_* variables of the environment.
func givenSettings() map[string]string {
	given := env.ToMap(os.Environ())
	maps.DeleteFunc(given, func(name, value string) bool { return !strings.HasPrefix(name, app.Prefix) || value == "" })
	return given
}

// localStack is the flag that finds a local stack.
type localStack struct {
	Dir string `type:"path" placeholder:"D" help:"The local stack's folder, if not the default."`
}

func (l localStack) dir() (string, error) {
	if l.Dir != "" {
		return l.Dir, nil
	}
	return devstack.DefaultDir()
}

// commandLine returns a command for this stack, ready to copy.
func (l localStack) commandLine(command string) string {
	if l.Dir != "" {
		command += fmt.Sprintf(" --dir %q", l.Dir)
	}
	return os.Args[0] + " " + command
}

// settings falls back on the running local stack, unless the environment points at
// a deployment: one command must never act on a mix of the two. Needed names
// the variable to suggest when there is neither.
func (l localStack) settings(needed string) (app.Settings, error) {
	given := givenSettings()
	has := func(name string) bool {
		return given[app.Prefix+name] != "" || given[app.Prefix+name+app.FileSuffix] != ""
	}
	if l.Dir == "" && (has("DATABASE_URL") || has("TOKEN_SECRET")) {
		return app.ReadSettings(given)
	}
	dir, err := l.dir()
	if err != nil {
		return app.Settings{}, err
	}
	running, err := devstack.RunningSettings(dir)
	if errors.Is(err, devstack.ErrNotRunning) && l.Dir == "" {
		return app.Settings{}, fmt.Errorf("%w, or set %s%s", err, app.Prefix, needed)
	} else if err != nil {
		return app.Settings{}, err
	}
	return app.ReadSettings(running)
}

// with runs a command's work on the stores.
func (l localStack) with(work func(*app.Stores) error) error { return l.opened(app.Open, work) }

// withImpatient is for a command that must answer while a store hangs.
func (l localStack) withImpatient(work func(*app.Stores) error) error {
	return l.opened(app.OpenImpatient, work)
}

func (l localStack) opened(open func(app.Settings) (*app.Stores, error), work func(*app.Stores) error) error {
	settings, err := l.settings("DATABASE_URL")
	if err != nil {
		return err
	}
	stores, err := open(settings)
	if err != nil {
		return err
	}
	defer stores.Close()
	return work(stores)
}
