package main

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/refract/refract/app"
	"github.com/refract/refract/e2e/apptest"
)

const (
	// asRefract turns the test binary into refract, race detector included. The workers and the broker inherit it.
	asRefract = "TEST_BINARY_IS_REFRACT"
	// exitWithTests makes it stop when its input closes, which happens however the tests end.
	exitWithTests = "TEST_BINARY_IS_TIED"

	patience = 3 * time.Minute
	poll     = 100 * time.Millisecond
)

func TestMain(m *testing.M) {
	if os.Getenv(asRefract) == "" {
		os.Exit(m.Run())
	}
	if os.Getenv(exitWithTests) != "" {
		_ = os.Unsetenv(exitWithTests)
		go func() {
			_, _ = io.Copy(io.Discard, os.Stdin)
			_ = syscall.Kill(os.Getpid(), syscall.SIGTERM)
		}()
	}
	main()
}

// A process is one run of refract. Its output goes to files, which can be read while it runs.
type process struct {
	cmd            *exec.Cmd
	stdout, stderr string
	exited         chan struct{}
}

// launch starts refract with the given variables, and none of the developer's own settings.
func launch(t *testing.T, variables []string, args ...string) *process {
	t.Helper()
	self, err := os.Executable()
	require.NoError(t, err)
	dir := t.TempDir()
	p := &process{cmd: exec.Command(self, args...), stdout: filepath.Join(dir, "out"), stderr: filepath.Join(dir, "err"), exited: make(chan struct{})}
	inherited := slices.DeleteFunc(os.Environ(), func(variable string) bool {
		return strings.HasPrefix(variable, "OTEL_") || strings.HasPrefix(variable, app.Prefix) && !strings.HasPrefix(variable, "REFRACT_CACHE_DIR=")
	})
	p.cmd.Env = slices.Concat(inherited, []string{asRefract + "=1", exitWithTests + "=1", "GORACE=atexit_sleep_ms=0"}, variables)
	p.cmd.Stdout, p.cmd.Stderr = create(t, p.stdout), create(t, p.stderr)
	_, err = p.cmd.StdinPipe()
	require.NoError(t, err)
	require.NoError(t, p.cmd.Start())
	go func() {
		_ = p.cmd.Wait()
		close(p.exited)
	}()
	t.Cleanup(func() { p.end(t, syscall.SIGTERM) })
	return p
}

type result struct {
	code           int
	stdout, stderr string
}

func (p *process) wait(t *testing.T) result {
	t.Helper()
	defer apptest.ReportWait(t, fmt.Sprintf("refract %v exits", p.cmd.Args[1:]))()
	select {
	case <-p.exited:
	case <-time.After(patience):
		_ = p.cmd.Process.Kill()
		t.Fatalf("refract %v did not exit:\n%s", p.cmd.Args[1:], p.output())
	}
	return result{p.cmd.ProcessState.ExitCode(), read(p.stdout), read(p.stderr)}
}

func (p *process) end(t *testing.T, sig syscall.Signal) result {
	t.Helper()
	_ = p.cmd.Process.Signal(sig)
	return p.wait(t)
}

func (p *process) output() string { return read(p.stdout) + read(p.stderr) }

// await returns the first group of pattern, once the process has printed it.
func (p *process) await(t *testing.T, pattern string) string {
	t.Helper()
	defer apptest.ReportWait(t, fmt.Sprintf("refract %v prints %s", p.cmd.Args[1:], pattern))()
	deadline := time.After(patience)
	// What a process prints as it exits is read once more.
	for ended := false; ; {
		if match := regexp.MustCompile(pattern).FindStringSubmatch(p.output()); match != nil {
			return match[1]
		}
		require.False(t, ended, "refract %v did not print %s:\n%s", p.cmd.Args[1:], pattern, p.output())
		select {
		case <-time.After(poll):
		case <-p.exited:
			ended = true
		case <-deadline:
			ended = true
		}
	}
}

func eventually(t *testing.T, what string, check func(*assert.CollectT)) {
	t.Helper()
	defer apptest.ReportWait(t, what)()
	require.EventuallyWithT(t, check, patience, poll, "gave up waiting until %s", what)
}

// succeed runs refract to its end, and returns what it printed.
func succeed(t *testing.T, variables []string, args ...string) string {
	t.Helper()
	got := launch(t, variables, args...).wait(t)
	require.Zero(t, got.code, "refract %v: %s", args, got.stderr)
	return strings.TrimSpace(got.stdout)
}

// expectRefusal requires an exit code, and one line of error that contains all of parts.
func expectRefusal(t *testing.T, got result, code int, parts ...string) {
	t.Helper()
	expectExit(t, got, code, parts...)
	require.Regexp(t, `^refract: .*\n$`, got.stderr)
}

// expectExit requires an exit code, and all of parts among the errors.
func expectExit(t *testing.T, got result, code int, parts ...string) {
	t.Helper()
	require.Equal(t, code, got.code, got.stdout+got.stderr)
	for _, part := range parts {
		require.Contains(t, got.stderr, part)
	}
}

func create(t *testing.T, path string) *os.File {
	t.Helper()
	file, err := os.Create(path)
	require.NoError(t, err)
	t.Cleanup(func() { _ = file.Close() })
	return file
}

func read(path string) string {
	content, _ := os.ReadFile(path)
	return string(content)
}
