package devstack

import (
	"bufio"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/refract/refract/devstack/storetest"
)

// The tests of cmd/refract run each drill on the whole stack. This one covers the cases that they cannot reach.
func TestStackSurvivesDrillsAndACrash(t *testing.T) {
	dir := storetest.Dir(t)
	owner := startInAnotherProcess(t, dir)
	before, err := RunningSettings(dir)
	require.NoError(t, err)
	for _, name := range quickServers {
		storetest.Mark(t, before, name)
	}

	t.Run("a freeze reaches open PostgreSQL connections", func(t *testing.T) {
		conn, err := pgx.Connect(t.Context(), before["REFRACT_DATABASE_URL"])
		require.NoError(t, err)
		defer conn.Close(t.Context())
		drill(t, dir, "freeze", "postgres")
		defer drill(t, dir, "start", "postgres")
		ctx, cancel := context.WithTimeout(t.Context(), storetest.Patience)
		defer cancel()
		assert.ErrorIs(t, conn.Ping(ctx), context.DeadlineExceeded)
	})
	t.Run("workers restart with their settings", func(t *testing.T) {
		started := func(times int) func() bool {
			return func() bool {
				log, _ := os.ReadFile(filepath.Join(dir, "logs", "workers.log"))
				return strings.Count(string(log), "working for tests") == times
			}
		}
		require.Eventually(t, started(1), patience, poll, "the workers have started")
		running := processes(t, dir, workers)
		drill(t, dir, "stop", workers)
		expectGone(t, running)
		drill(t, dir, "start", workers)
		require.Eventually(t, started(2), patience, poll, "the workers have started again")
	})

	// The worst crash: some children die with the stack's process, some keep running, and one server dies
	// while its backends are frozen.
	drill(t, dir, "freeze", "bills-2")
	leftovers := processes(t, dir, childNames()...)
	require.NoError(t, signal(syscall.SIGKILL, processes(t, dir, "postgres", "mongo", "kafka")...))
	require.NoError(t, signal(syscall.SIGKILL, processes(t, dir, "bills-2")[0]))
	require.NoError(t, owner.Process.Kill())
	_ = owner.Wait()
	_, err = RunningSettings(dir)
	assert.ErrorIs(t, err, ErrNotRunning)

	stack, err := startQuick(t.Context(), dir)
	require.NoError(t, err)
	defer func() { require.NoError(t, stack.Stop()) }()
	after := stack.Settings()

	t.Run("the next start recovers", func(t *testing.T) {
		expectGone(t, leftovers)
		for _, name := range quickServers {
			storetest.Expect(t, after, name, true)
		}
		for _, key := range []string{"REFRACT_TOKEN_SECRET", "REFRACT_SEAL_SECRET"} {
			assert.GreaterOrEqual(t, len(after[key]), 32, key)
			assert.Equal(t, before[key], after[key], key)
		}
	})
	t.Run("PostgreSQL is never wiped", func(t *testing.T) {
		expectSentence(t, Drill(t.Context(), dir, "wipe", "postgres"), "cannot be wiped")
		storetest.Expect(t, after, "postgres", true)
	})
	t.Run("stop leaves nothing", func(t *testing.T) {
		drill(t, dir, "freeze", "postgres")
		drill(t, dir, "freeze", workers)
		running := processes(t, dir, childNames()...)
		require.NoError(t, stack.Stop())
		expectGone(t, running)
		assert.NoFileExists(t, filepath.Join(dir, "env"))
		expectSentence(t, Drill(t.Context(), dir, "start", "redis"), "no local stack is running", dir)
	})
}

func startInAnotherProcess(t *testing.T, dir string) *exec.Cmd {
	t.Helper()
	owner := exec.Command(os.Args[0], "dev", dir)
	owner.Stderr = os.Stderr
	input, err := owner.StdinPipe()
	require.NoError(t, err)
	output, err := owner.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, owner.Start())
	t.Cleanup(func() {
		_ = input.Close()
		_ = owner.Wait()
	})
	line, err := bufio.NewReader(output).ReadString('\n')
	require.Equal(t, "ready\n", line, "the stack did not start: %v", err)
	return owner
}
