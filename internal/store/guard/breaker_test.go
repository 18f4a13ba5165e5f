package guard

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
)

func TestABreakerOpensOnlyIfNothingIsAnswered(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		hang := func(ctx context.Context) error { <-ctx.Done(); return ctx.Err() }
		answer := func(context.Context) error { return nil }
		g := &Guard{Store: "test", Timeout: time.Second, IsOutage: func(error) bool { return true }, Ping: hang}
		defer g.Close()
		require.ErrorIs(t, g.Do(t.Context(), hang), ErrTimedOut)
		for range 20 {
			time.Sleep(300 * time.Millisecond)
			require.NoError(t, g.Do(t.Context(), answer))
		}
		require.ErrorIs(t, g.Do(t.Context(), hang), ErrTimedOut)
		time.Sleep(3 * time.Second)
		require.ErrorIs(t, g.Do(t.Context(), answer), errSkipped)
	})
}
