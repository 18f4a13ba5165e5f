package devstack

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
)

// A plan is all that another process needs in order to start one of a stack's children again.
type plan struct {
	Owner        proc
	Prefix       string
	Ports        map[string]int
	Password     string
	Broker       []string
	Kafka        Kafka
	KafkaPrefix  string
	Search       Search
	SearchPrefix string
	Workers      *command
	Disposable   bool
	// Data holds a folder for each server.
	Data string
}

func (f folder) writePlan(p plan) error { return writeJSON(f.path(planFile), p) }

// findRunning returns the folder and the plan of the stack in dir, if the process that started it is alive.
func findRunning(dir string) (folder, plan, error) {
	var p plan
	resolved, err := filepath.Abs(dir)
	if err == nil {
		resolved, err = filepath.EvalSymlinks(resolved)
	}
	if err == nil {
		_, err = checkOwnDir(resolved)
	}
	if err == nil {
		err = readJSON(folder(resolved).path(planFile), &p)
	}
	if errors.Is(err, fs.ErrNotExist) || err == nil && !p.Owner.alive() {
		err = notRunning(dir)
	}
	return folder(resolved), p, err
}

// ErrNotRunning is wrapped by the error for a folder in which no stack is running.
var ErrNotRunning = errors.New("no local stack is running")

func notRunning(dir string) error {
	return fmt.Errorf("%w in %s: start one with `refract dev`", ErrNotRunning, dir)
}
