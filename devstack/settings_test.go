package devstack

import (
	"net"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/refract/refract/devstack/storetest"
)

func TestAShellReadsAnyPublishedValue(t *testing.T) {
	const value = `mongodb://a/?b=1&c='d e';$HOME\"~`
	dir := storetest.Dir(t)
	stack, err := Start(t.Context(), Options{Dir: dir, Only: []string{"redis"}})
	require.NoError(t, err)
	defer func() { require.NoError(t, stack.Stop()) }()
	require.NoError(t, stack.Publish(map[string]string{"REFRACT_MONGO_URL": value}))

	inShell, err := exec.Command("/bin/sh", "-c", `. "$0"; printf %s "$REFRACT_MONGO_URL"`, filepath.Join(dir, envFile)).Output()
	require.NoError(t, err)
	settings, err := RunningSettings(dir)
	require.NoError(t, err)
	assert.Equal(t, value, string(inShell))
	assert.Equal(t, value, settings["REFRACT_MONGO_URL"])
}

func TestPortsAreKeptWhileFree(t *testing.T) {
	dir := storetest.Dir(t)
	run := func() string {
		stack, err := Start(t.Context(), Options{Dir: dir, Only: []string{"redis"}})
		require.NoError(t, err)
		require.NoError(t, stack.Stop())
		return strings.TrimPrefix(stack.Settings()["REFRACT_REDIS_URL"], "redis://")
	}
	first := run()
	require.Equal(t, first, run())
	squatter, err := net.Listen("tcp", first)
	require.NoError(t, err)
	defer squatter.Close()
	assert.NotEqual(t, first, run(), "redis stayed on a port that is taken")
}
