package devstack

import (
	"context"
	"fmt"
	"os"
	"slices"
	"syscall"
)

// Drill acts on one child of the stack running in dir, from any process, and returns when done.
//
//	stop    ends it
//	kill    ends a server without warning, as a crash would
//	freeze  suspends it, so that it keeps its connections and answers nothing
//	start   starts or thaws it, and waits for a server to answer
//	wipe    empties a derived store and starts it again on the same port
func Drill(ctx context.Context, dir, action, name string) error {
	if err := checkDrill(action, name); err != nil {
		return err
	}
	return control(ctx, dir, func(f folder, p plan) error {
		switch {
		case action == "freeze":
			return f.child(name).freeze()
		case name != workers:
			return drillServer(ctx, action, instance{plan: p, folder: f, name: name})
		case action != "start":
			return stopWorkers(f)
		default:
			return startWorkers(f, p)
		}
	})
}

// control acts on the stack running in dir, while nothing else does.
func control(ctx context.Context, dir string, act func(folder, plan) error) error {
	f, _, err := findRunning(dir)
	if err != nil {
		return err
	}
	unlock, err := lockFile(ctx, f.path(drillLock))
	if err != nil {
		return err
	}
	defer unlock()
	// The stack may have stopped while we waited.
	_, p, err := findRunning(dir)
	if err != nil {
		return err
	}
	return act(f, p)
}

func checkDrill(action, name string) error {
	if !slices.Contains([]string{"stop", "kill", "freeze", "wipe", "start"}, action) {
		return fmt.Errorf("there is no drill called %q: choose from stop, kill, freeze, wipe, start", action)
	}
	srv, err := lookup(name)
	if err != nil && name != workers {
		return err
	}
	if action == "wipe" && !srv.derived {
		return fmt.Errorf("%s cannot be wiped: only the derived stores (mongo, redis, kafka, search) can", name)
	}
	return nil
}

func drillServer(ctx context.Context, action string, in instance) error {
	srv, err := lookup(in.name)
	if err != nil {
		return err
	}
	if _, runs := in.Ports[in.name]; !runs {
		return fmt.Errorf("this stack was started without %s", in.name)
	}
	srv = in.resolve(srv)
	switch action {
	case "stop":
		return srv.stop(in.folder)
	case "kill":
		return in.folder.child(in.name).stop(syscall.SIGKILL)
	case "wipe":
		if err := wipe(in); err != nil {
			return err
		}
	}
	return srv.start(ctx, in)
}

func wipe(in instance) error {
	if err := in.folder.child(in.name).stop(syscall.SIGKILL); err != nil {
		return err
	}
	// It is renamed first, so that an interrupted wipe leaves no partial data to start from.
	old := in.data() + ".old"
	if err := os.RemoveAll(old); err != nil {
		return err
	}
	if err := os.Rename(in.data(), old); err != nil && !os.IsNotExist(err) {
		return err
	}
	return os.RemoveAll(old)
}
