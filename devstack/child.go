package devstack

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"syscall"
	"time"
)

// A command is a program to run as a child.
type command struct {
	Argv []string
	Env  []string
	Dir  string
	// Unprivileged runs it as the user "nobody" when we are root.
	Unprivileged bool
}

// A child is a named process, known by a record on disk so that any process can control it.
type child struct {
	name, record, log string
}

// gate delays a child until its record is written. If we die first, the pipe closes and the
// child exits, so no process ever runs unrecorded. The umask lets the user "nobody" read an installation.
const gate = `read -r _ && umask 022 && exec "$@" </dev/null`

// spawn starts the child. The channel gets the result of its exit.
func (c child) spawn(spec command) (<-chan error, error) {
	log, err := os.OpenFile(c.log, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	defer log.Close()

	cmd := exec.Command("/bin/sh", append([]string{"-c", gate, c.name}, spec.Argv...)...)
	cmd.Env, cmd.Dir, cmd.Stdout, cmd.Stderr = spec.Env, spec.Dir, log, log
	// In a session of its own, the child does not get the terminal's Ctrl-C, so we choose the order of stopping.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if spec.Unprivileged && isRoot() {
		cmd.SysProcAttr.Credential = &syscall.Credential{Uid: nobody, Gid: nobody}
	}
	release, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	defer release.Close()
	if err := cmd.Start(); err != nil {
		return nil, fmt.Errorf("start %s: %w", c.name, err)
	}
	exited := make(chan error, 1)
	go func() { exited <- cmd.Wait() }()

	p, err := identify(cmd.Process.Pid)
	if err != nil {
		return nil, err
	}
	if err := writeJSON(c.record, []proc{p}); err != nil {
		return nil, err
	}
	_, err = io.WriteString(release, "\n")
	return exited, err
}

// run starts the child and waits for it to succeed.
func (c child) run(ctx context.Context, spec command) error {
	exited, err := c.spawn(spec)
	if err != nil {
		return err
	}
	select {
	case err := <-exited:
		if err != nil {
			return fmt.Errorf("%s failed (%w): see %s", c.name, err, c.log)
		}
		return removeIfPresent(c.record)
	case <-ctx.Done():
		return errors.Join(ctx.Err(), c.stop(syscall.SIGKILL))
	}
}

// recorded returns the child's own process, then any descendants that were frozen with it.
func (c child) recorded() []proc {
	var procs []proc
	if readJSON(c.record, &procs) != nil {
		return nil
	}
	return procs
}

func (c child) running() bool {
	procs := c.recorded()
	return len(procs) > 0 && procs[0].alive()
}

func (c child) freeze() error {
	if !c.running() {
		return fmt.Errorf("%s is not running, so it cannot be frozen", c.name)
	}
	// The parent goes first, so that it forks no more while we list its descendants.
	if err := signal(syscall.SIGSTOP, c.recorded()...); err != nil {
		return err
	}
	tree, err := withDescendants(c.recorded())
	if err != nil {
		return err
	}
	// A frozen descendant would not notice its parent's death, so it needs a record of its own.
	if err := writeJSON(c.record, tree); err != nil {
		return err
	}
	return signal(syscall.SIGSTOP, tree...)
}

func (c child) thaw() error { return signal(syscall.SIGCONT, c.recorded()...) }

// stopGrace is how long a child may take to stop before it is killed.
const stopGrace = 15 * time.Second

// stop sends sig to the child, and returns when it and its descendants have gone.
func (c child) stop(sig syscall.Signal) error {
	recorded := c.recorded()
	tree, err := withDescendants(recorded)
	if err != nil {
		return err
	}
	if len(tree) > 0 {
		if err := errors.Join(signal(sig, recorded[0]), signal(syscall.SIGCONT, tree...)); err != nil {
			return err
		}
		awaitExit(recorded[:1], stopGrace)
		if tree, err = withDescendants(tree); err != nil {
			return err
		}
		if err := signal(syscall.SIGKILL, tree...); err != nil {
			return err
		}
		if !awaitExit(tree, stopGrace) {
			return fmt.Errorf("%s (process %d) does not end, even when killed", c.name, recorded[0].PID)
		}
	}
	return removeIfPresent(c.record)
}

// rotateLog keeps one earlier run, which is the one to read after a crash.
func (c child) rotateLog() { _ = os.Rename(c.log, c.log+".previous") }
