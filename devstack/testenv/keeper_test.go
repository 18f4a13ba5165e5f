package testenv

import (
	"net"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/refract/refract/devstack"
	"github.com/refract/refract/devstack/storetest"
)

func TestServersLastAsLongAsTheirUsers(t *testing.T) {
	// A set of its own, since the shared one has other users.
	dir := storetest.Dir(t)
	t.Setenv("REFRACT_TEST_LINGER", "0s")
	mustJoin := func() *shared {
		s, err := join(t.Context(), dir)
		require.NoError(t, err)
		return s
	}
	answers := func(addr string) bool {
		conn, err := net.Dial("tcp", addr)
		return err == nil && conn.Close() == nil
	}

	first := mustJoin()
	assert.NoError(t, devstack.Drill(t.Context(), dir, "stop", "redis"))
	second := mustJoin()
	_ = first.use.Close()
	assert.Equal(t, first.redis, second.redis)
	assert.True(t, answers(second.redis.Host), "the second user finds Redis running again")

	_ = second.use.Close()
	require.Eventually(t, func() bool { return !devstack.InUse(dir) }, time.Minute, 20*time.Millisecond, "the keeper outlived its last user")
	for _, addr := range []string{first.postgres.Host, first.mongo.Host, first.redis.Host, first.search.Host} {
		assert.False(t, answers(addr), "the server at %s outlived its keeper", addr)
	}
}
