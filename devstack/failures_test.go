package devstack

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/refract/refract/devstack/storetest"
)

func TestFailedInstallationIsRedone(t *testing.T) {
	// A conda tool that gets halfway, and says if it finds an earlier attempt's files.
	const tool = "#!/bin/sh\nmkdir \"$4\" || exit 7\nexit 1\n"
	bin, cache := storetest.Dir(t), storetest.Dir(t)
	require.NoError(t, os.WriteFile(filepath.Join(bin, "micromamba"), []byte(tool), 0o700))
	t.Setenv("PATH", bin+":/usr/bin:/bin")
	t.Setenv("REFRACT_CACHE_DIR", cache)
	for range 2 {
		_, err := Install(t.Context(), nil)
		expectSentence(t, err, "micromamba failed (exit status 1)", cache, ".log")
	}
}

func TestServerThatDiesAtStart(t *testing.T) {
	dir := storetest.Dir(t)
	_, err := Start(t.Context(), Options{Dir: dir, Only: []string{"redis", "kafka"}, Broker: []string{"false"}})
	expectSentence(t, err, "kafka did not start", filepath.Join(dir, "logs", "kafka.log"))
	assert.Empty(t, processes(t, dir, childNames()...))
	assert.False(t, InUse(dir), "the failed start left its lock")
}

func TestInterruptedStartLeavesNothing(t *testing.T) {
	dir := storetest.Dir(t)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	_, err := Install(ctx, nil)
	require.NoError(t, err)
	result := make(chan error)
	go func() {
		_, err := Start(ctx, Options{Dir: dir, Only: []string{"search", "postgres"}})
		result <- err
	}()
	require.Eventually(t, folder(dir).child("search").running, patience, poll, "search has a process")
	running := processes(t, dir, childNames()...)
	cancel()
	assert.ErrorIs(t, <-result, context.Canceled)
	expectGone(t, running)
}

func TestReusedPidIsLeftAlone(t *testing.T) {
	cat := exec.Command("cat")
	input, err := cat.StdinPipe()
	require.NoError(t, err)
	require.NoError(t, cat.Start())
	dir, err := createFolder(storetest.Dir(t))
	require.NoError(t, err)
	require.NoError(t, writeJSON(dir.child("redis").record, []proc{{PID: cat.Process.Pid, Started: "before the reboot"}}))

	stack, err := Start(t.Context(), Options{Dir: string(dir), Only: []string{"redis"}})
	require.NoError(t, err)
	require.NoError(t, stack.Stop())

	require.NoError(t, input.Close())
	assert.NoError(t, cat.Wait(), "an unrelated process with a recorded pid was ended")
}

func TestUnsafeFoldersAreRefused(t *testing.T) {
	open := storetest.Dir(t)
	require.NoError(t, os.Chmod(open, 0o777))
	_, err := Start(t.Context(), Options{Dir: open})
	expectSentence(t, err, open, "other users cannot write")

	link := filepath.Join(storetest.Dir(t), "link")
	require.NoError(t, os.Symlink(storetest.Dir(t), link))
	expectSentence(t, ensureOwnDir(link), link, "real folder")
}

func TestUnknownDrills(t *testing.T) {
	dir := storetest.Dir(t)
	expectSentence(t, Drill(t.Context(), dir, "melt", "redis"), `"melt"`, "freeze")
	expectSentence(t, Drill(t.Context(), dir, "stop", "oracle"), `"oracle"`, "bills-1")
	expectSentence(t, Drill(t.Context(), dir, "wipe", workers), "cannot be wiped")
}
