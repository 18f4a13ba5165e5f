package main

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	ps "github.com/shirou/gopsutil/v4/process"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/refract/refract/devstack"
	"github.com/refract/refract/devstack/testenv"
)

// A runningStack is a `refract dev` that has said it is ready.
type runningStack struct {
	*process
	visitor
	dir      string
	settings map[string]string
}

func startDev(t *testing.T, dir string, variables ...string) runningStack {
	t.Helper()
	p := launch(t, variables, "dev", "--dir", dir, anyPort, "--search", string(testenv.Engine))
	s := runningStack{process: p, dir: dir, visitor: visitor{
		url:    p.await(t, `Playground: (\S+)\n`),
		person: p.await(t, `demo person:\n{"Authorization": "Bearer (\S+)"}`),
		owner:  p.await(t, `demo merchant owner:\n{"Authorization": "Bearer (\S+)"}`),
	}}
	var err error
	s.settings, err = devstack.RunningSettings(dir)
	require.NoError(t, err)
	return s
}

// stopLeftovers stops whatever a failed test has left running in dir, as any next start does.
func stopLeftovers(t *testing.T, dir string) {
	if t.Failed() {
		t.Logf("the workers' log:\n%s", read(filepath.Join(dir, "logs", "workers.log")))
		stack, err := devstack.Start(context.Background(), devstack.Options{Dir: dir, Only: []string{"redis"}})
		require.NoError(t, err)
		require.NoError(t, stack.Stop())
	}
}

func (s runningStack) drill(t *testing.T, action string, names ...string) {
	t.Helper()
	for _, name := range names {
		require.Contains(t, succeed(t, nil, "dev", action, name, "--dir", s.dir), name)
	}
}

// loadEnv returns the settings that a shell has after running script on the env file, which is $0.
func (s runningStack) loadEnv(t *testing.T, script string) []string {
	t.Helper()
	shell := exec.Command("/bin/sh", "-ec", script+"; env", filepath.Join(s.dir, "env"))
	shell.Env = []string{"PATH=" + os.Getenv("PATH")}
	output, err := shell.Output()
	require.NoError(t, err)
	return slices.DeleteFunc(strings.Split(string(output), "\n"), func(line string) bool { return !strings.HasPrefix(line, "REFRACT_") })
}

// pids returns the processes of the parts that match a pattern.
func (s runningStack) pids(t *testing.T, pattern string) (pids []int32) {
	t.Helper()
	records, err := filepath.Glob(filepath.Join(s.dir, "pids", pattern+".json"))
	require.NoError(t, err)
	for _, record := range records {
		for _, pid := range gjson.Get(read(record), "#.PID").Array() {
			pids = append(pids, int32(pid.Int()))
		}
	}
	require.NotEmpty(t, pids)
	return pids
}

func expectGone(t *testing.T, pids []int32) {
	t.Helper()
	for _, pid := range pids {
		// A container may have nothing that reaps orphans.
		if status, err := (&ps.Process{Pid: pid}).Status(); err == nil && !slices.Contains(status, ps.Zombie) {
			t.Errorf("process %d is still there: %v", pid, status)
		}
	}
}
