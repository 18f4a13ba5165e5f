package testenv

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/gofrs/flock"

	"github.com/refract/refract/devstack"
	"github.com/refract/refract/internal/loop"
)

// The keeper process runs the shared servers, so that they can outlive the test process that started
// them. It is that same test binary: this variable makes it run keep instead of the tests.
const keeperVariable = "REFRACT_TEST_KEEPER"

const (
	defaultLinger = 20 * time.Second
	keeperPoll    = 200 * time.Millisecond
)

func init() {
	dir := os.Getenv(keeperVariable)
	if dir == "" {
		return
	}
	if err := keep(dir); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	os.Exit(0)
}

// startKeeper starts a keeper, and returns the servers' settings once they answer.
func startKeeper(ctx context.Context, dir string) (map[string]string, error) {
	logPath := filepath.Join(dir, keeperLog)
	keeper := 0
	for {
		if settings, err := devstack.RunningSettings(dir); err == nil {
			return settings, nil
		}
		// An interrupted test run may have left a keeper that is still starting: that one will do.
		if keeper == 0 && !devstack.InUse(dir) {
			var err error
			if keeper, err = spawnKeeper(dir, logPath); err != nil {
				return nil, err
			}
		}
		if keeper != 0 && hasExited(keeper) {
			output, _ := os.ReadFile(logPath)
			return nil, fmt.Errorf("their keeper gave up:\n%s", strings.TrimSpace(string(output)))
		}
		if !loop.Pause(ctx, 50*time.Millisecond) {
			return nil, ctx.Err()
		}
	}
}

func spawnKeeper(dir, logPath string) (int, error) {
	self, err := os.Executable()
	if err != nil {
		return 0, err
	}
	// It must not inherit our output, or go test would wait for it.
	log, err := os.Create(logPath)
	if err != nil {
		return 0, err
	}
	defer log.Close()
	cmd := exec.Command(self)
	cmd.Env = append(os.Environ(), keeperVariable+"="+dir)
	cmd.Stdout, cmd.Stderr = log, log
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := cmd.Start(); err != nil {
		return 0, err
	}
	pid := cmd.Process.Pid
	return pid, cmd.Process.Release()
}

// hasExited polls, because a goroutine waiting for the keeper would look like a leak to the tests.
func hasExited(child int) bool {
	pid, _ := syscall.Wait4(child, nil, syscall.WNOHANG, nil)
	return pid > 0
}

func keep(dir string) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()

	if err := os.RemoveAll(filepath.Join(dir, lingerFile)); err != nil {
		return err
	}
	_, options := sharedServers()
	options.Dir, options.Progress, options.Disposable = dir, os.Stderr, true
	stack, err := devstack.Start(ctx, options)
	if err != nil {
		return err
	}
	users := flock.New(filepath.Join(dir, usersLock))
	defer users.Close()
	if err = stack.Publish(stack.Settings()); err == nil {
		err = awaitIdle(ctx, dir, users)
	}
	return errors.Join(err, stack.Stop())
}

// awaitIdle returns once no test process has been seen for the linger time. It then holds the
// users' lock, so that none can join servers that are about to stop.
func awaitIdle(ctx context.Context, dir string, users *flock.Flock) error {
	lastUse := time.Now()
	for ctx.Err() == nil {
		idle, err := users.TryLock()
		switch {
		case err != nil:
			return err
		case !idle:
			lastUse = time.Now()
		case time.Since(lastUse) >= linger(dir):
			return nil
		}
		if err := users.Unlock(); err != nil {
			return err
		}
		time.Sleep(keeperPoll)
	}
	return nil
}

func linger(dir string) time.Duration {
	text, _ := os.ReadFile(filepath.Join(dir, lingerFile))
	if d, err := time.ParseDuration(string(text)); err == nil {
		return d
	}
	return defaultLinger
}
