package bench

import (
	"bufio"
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/shirou/gopsutil/v4/process"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/refract/refract/app"
	"github.com/refract/refract/internal/devstack"
)

// stack is `refract dev` as it ships: its own processes, default settings but for the rate limit, and commits that reach the disk.
type stack struct {
	b               *testing.B
	binary, dir     string
	dev             *exec.Cmd
	settings        app.Settings
	address, bearer string
}

func build(b *testing.B) string {
	binary := filepath.Join(b.TempDir(), "refract")
	output, err := exec.Command("go", "build", "-o", binary, "../cmd/refract").CombinedOutput()
	require.NoError(b, err, "%s", output)
	return binary
}

func startStack(b *testing.B) *stack {
	// Under root, the servers could not enter b.TempDir.
	dir, err := os.MkdirTemp("/tmp", "refract-bench-")
	require.NoError(b, err)
	b.Cleanup(func() { require.NoError(b, os.RemoveAll(dir)) })
	s := &stack{b: b, binary: build(b), dir: dir}
	s.dev = exec.Command(s.binary, "dev", "--dir", dir, "--no-demo", "--listen", "127.0.0.1:0")
	s.dev.Env = append(os.Environ(), "REFRACT_RATE_LIMIT=0")
	output, err := s.dev.StdoutPipe()
	require.NoError(b, err)
	require.NoError(b, s.dev.Start())
	b.Cleanup(func() {
		_ = s.dev.Process.Signal(syscall.SIGTERM)
		_ = s.dev.Wait()
	})
	for lines := bufio.NewScanner(output); s.address == ""; {
		require.True(b, lines.Scan(), "dev ended before it was ready")
		s.address = regexp.MustCompile(`http://\S+/`).FindString(lines.Text())
	}
	variables, err := devstack.RunningSettings(dir)
	require.NoError(b, err)
	s.settings, err = app.ReadSettings(variables)
	require.NoError(b, err)
	token, _, _ := s.run("token", "owner")
	s.bearer = "Bearer " + strings.TrimSpace(token)
	s.do(`mutation { createProfile(input: {handle: "owner", displayName: "Owner"}) { __typename } }`, nil)
	return s
}

// run returns what a command printed, how long it took, and the most memory that it held, in MB.
func (s *stack) run(args ...string) (output string, took time.Duration, megabytes float64) {
	command, start := exec.Command(s.binary, append(args, "--dir", s.dir)...), time.Now()
	var stdout, stderr bytes.Buffer
	command.Stdout, command.Stderr = &stdout, &stderr
	require.NoError(s.b, command.Start())
	megabytes = peakMemory(command.Process.Pid, func() { require.NoError(s.b, command.Wait(), "%v: %s", args, &stderr) })
	return stdout.String(), time.Since(start), megabytes
}

// peakMemory samples a process's resident memory during some work.
func peakMemory(pid int, work func()) (megabytes float64) {
	done, peak := make(chan struct{}), make(chan uint64, 1)
	go func() {
		var most uint64
		for {
			if memory, err := (&process.Process{Pid: int32(pid)}).MemoryInfo(); err == nil {
				most = max(most, memory.RSS)
			}
			select {
			case <-done:
				peak <- most
				return
			case <-time.After(20 * time.Millisecond):
			}
		}
	}()
	defer func() {
		close(done)
		megabytes = float64(<-peak) / 1e6
	}()
	work()
	return 0
}

func (s *stack) try(query string, variables map[string]any) gjson.Result {
	body, err := json.Marshal(map[string]any{"query": query, "variables": variables})
	require.NoError(s.b, err)
	request, err := http.NewRequest(http.MethodPost, s.address+"graphql", bytes.NewReader(body))
	require.NoError(s.b, err)
	request.Header = http.Header{"Content-Type": {"application/json"}, "Authorization": {s.bearer}}
	response, err := http.DefaultClient.Do(request)
	require.NoError(s.b, err)
	defer func() { _ = response.Body.Close() }()
	reply, err := io.ReadAll(response.Body)
	require.NoError(s.b, err)
	return gjson.ParseBytes(reply)
}

func (s *stack) do(query string, variables map[string]any) gjson.Result {
	reply := s.try(query, variables)
	require.Empty(s.b, reply.Get("errors").Raw)
	return reply.Get("data.*")
}
