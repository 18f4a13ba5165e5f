package devstack

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

const workers = "workers"

// StartWorkers runs argv as the child called "workers", with env added to our own environment.
// It returns once the process exists; the workers run until Stop.
func (s *Stack) StartWorkers(ctx context.Context, argv, env []string) error {
	if len(argv) == 0 {
		return errors.New("no command was given to run the workers")
	}
	argv, err := resolveCommand(argv)
	if err != nil {
		return err
	}
	dir, err := os.Getwd()
	if err != nil {
		return err
	}
	return control(ctx, string(s.folder), func(f folder, p plan) error {
		// The plan is written to disk, so it takes our settings but not the rest of the environment.
		inherited := slices.DeleteFunc(os.Environ(), func(v string) bool { return !isSetting(v) })
		p.Workers = &command{Argv: argv, Env: append(inherited, env...), Dir: dir}
		if err := errors.Join(f.writePlan(p), stopWorkers(f)); err != nil {
			return err
		}
		f.child(workers).rotateLog()
		return startWorkers(f, p)
	})
}

// startWorkers runs the workers, or thaws them if they are running.
func startWorkers(f folder, p plan) error {
	c := f.child(workers)
	if c.running() {
		return c.thaw()
	}
	if p.Workers == nil {
		return errors.New("this stack has not started any workers")
	}
	// A drill's own settings must not reach them.
	cmd := *p.Workers
	cmd.Env = append(slices.DeleteFunc(os.Environ(), isSetting), cmd.Env...)
	_, err := c.spawn(cmd)
	return err
}

func stopWorkers(f folder) error { return f.child(workers).stop(syscall.SIGTERM) }

func isSetting(variable string) bool { return strings.HasPrefix(variable, "REFRACT_") }

// resolveCommand makes the program's path absolute, since a drill may run it from anywhere.
func resolveCommand(argv []string) ([]string, error) {
	if len(argv) == 0 {
		return nil, nil
	}
	program, err := exec.LookPath(argv[0])
	if err != nil {
		return nil, err
	}
	program, err = filepath.Abs(program)
	return append([]string{program}, argv[1:]...), err
}
