package devstack

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"syscall"
	"time"

	"github.com/shirou/gopsutil/v4/process"

	"github.com/refract/refract/internal/loop"
)

// A proc identifies one process. A pid alone does not: after a crash or a reboot it may be reused.
type proc struct {
	PID     int
	Started string
}

func identify(pid int) (proc, error) {
	started, err := startStamp(pid)
	if err != nil {
		return proc{}, fmt.Errorf("identify process %d: %w", pid, err)
	}
	return proc{PID: pid, Started: started}, nil
}

func (p proc) alive() bool {
	now, err := identify(p.PID)
	return err == nil && now == p
}

func signal(sig syscall.Signal, procs ...proc) error {
	var errs []error
	for _, p := range procs {
		if !p.alive() {
			continue
		}
		if err := syscall.Kill(p.PID, sig); err != nil && !errors.Is(err, syscall.ESRCH) {
			errs = append(errs, fmt.Errorf("signal process %d: %w", p.PID, err))
		}
	}
	return errors.Join(errs...)
}

// withDescendants returns those of roots that are alive, followed by their descendants.
// A process group would not do: PostgreSQL's backends each leave theirs.
func withDescendants(roots []proc) ([]proc, error) {
	tree := slices.DeleteFunc(slices.Clone(roots), func(p proc) bool { return !p.alive() })
	if len(tree) == 0 {
		return nil, nil
	}
	pids, err := process.Pids()
	if err != nil {
		return nil, fmt.Errorf("list processes: %w", err)
	}
	children := map[int][]int{}
	for _, pid := range pids {
		if parent, err := (&process.Process{Pid: pid}).Ppid(); err == nil {
			children[int(parent)] = append(children[int(parent)], int(pid))
		}
	}
	for i := 0; i < len(tree); i++ {
		for _, pid := range children[tree[i].PID] {
			if p, err := identify(pid); err == nil && !slices.Contains(tree, p) {
				tree = append(tree, p)
			}
		}
	}
	return tree, nil
}

// awaitExit reports whether all of procs ended in time. It polls, since they need not be our children.
func awaitExit(procs []proc, limit time.Duration) bool {
	ctx, cancel := context.WithTimeout(context.Background(), limit)
	defer cancel()
	for slices.ContainsFunc(procs, proc.alive) {
		if !loop.Pause(ctx, 20*time.Millisecond) {
			return false
		}
	}
	return true
}
