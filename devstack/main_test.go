package devstack

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	ossignal "os/signal"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/samber/lo"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const patience, poll = time.Minute, 20 * time.Millisecond

// TestMain lets the test binary act as the refract program, since the tests need real child processes.
func TestMain(m *testing.M) {
	if len(os.Args) < 2 || strings.HasPrefix(os.Args[1], "-") {
		os.Exit(m.Run())
	}
	if err := play(os.Args[1], os.Args[2:]); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func play(role string, args []string) error {
	ctx, stop := ossignal.NotifyContext(context.Background(), syscall.SIGTERM)
	defer stop()
	switch role {
	case "broker":
		port, _ := strconv.Atoi(args[3])
		return RunBroker(ctx, args[1], port)
	case "drill":
		return Drill(ctx, args[0], args[1], args[2])
	case "work":
		fmt.Println("working for", os.Getenv("REFRACT_NAMESPACE"))
		<-ctx.Done()
		return nil
	case "dev":
		stack, err := startQuick(ctx, args[0])
		if err != nil {
			return err
		}
		fmt.Println("ready")
		// Input ends when the test does, however it ends.
		_, _ = io.Copy(io.Discard, os.Stdin)
		return stack.Stop()
	}
	return fmt.Errorf("there is no role called %q", role)
}

func self(args ...string) []string { return append([]string{os.Args[0]}, args...) }

var quickServers = []string{"postgres", "bills-2", "mongo", "redis", "kafka"}

func startQuick(ctx context.Context, dir string) (*Stack, error) {
	stack, err := Start(ctx, Options{Dir: dir, Broker: self("broker"), Only: quickServers})
	if err != nil {
		return nil, err
	}
	if err = stack.StartWorkers(ctx, self("work"), []string{"REFRACT_NAMESPACE=tests"}); err == nil {
		err = stack.Publish(stack.Settings())
	}
	if err != nil {
		_ = stack.Stop()
	}
	return stack, err
}

// drill runs one in another process, as the command line does.
func drill(t *testing.T, dir, action, name string) {
	t.Helper()
	output, err := exec.Command(os.Args[0], "drill", dir, action, name).CombinedOutput()
	require.NoError(t, err, "%s %s: %s", action, name, output)
}

// processes returns everything that runs for the named children of a stack.
func processes(t *testing.T, dir string, names ...string) []proc {
	t.Helper()
	var roots []proc
	for _, name := range names {
		roots = append(roots, folder(dir).child(name).recorded()...)
	}
	tree, err := withDescendants(roots)
	require.NoError(t, err)
	return tree
}

func expectGone(t *testing.T, procs []proc) {
	t.Helper()
	assert.NotEmpty(t, procs, "there was no process to begin with")
	assert.Empty(t, lo.Filter(procs, func(p proc, _ int) bool { return p.alive() }), "still running")
}

// expectSentence fails the test unless err is one line that holds all of parts.
func expectSentence(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		require.ErrorContains(t, err, part)
	}
	assert.NotContains(t, err.Error(), "\n")
}
