package guard

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
)

func hang(ctx context.Context) error { <-ctx.Done(); return ctx.Err() }
func answer(context.Context) error   { return nil }

func answerSoon(context.Context) error {
	time.Sleep(20 * time.Millisecond)
	return nil
}

func TestAnyAnswerEndsASilence(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := &Guard{Store: "test", Timeout: time.Second, IsOutage: func(error) bool { return true }, Ping: hang}
		defer g.Close()
		committing := ForRequest(t.Context())
		require.ErrorIs(t, g.Do(t.Context(), hang), ErrTimedOut)
		require.NoError(t, g.Do(BypassBreaker(committing), answer))
		require.NoError(t, g.Do(committing, answer), "it can read back what it wrote")
	})
}

func TestARequestThatWaitedBehindATimeOutSkipsOnlyASilentStore(t *testing.T) {
	for name, c := range map[string]struct {
		ping          func(context.Context) error
		answersOthers bool
		want          error
	}{"silent": {hang, false, errSkipped}, "busy": {hang, true, nil}, "idle, with one slow query": {answerSoon, false, nil}} {
		synctest.Test(t, func(t *testing.T) {
			g := &Guard{Store: "test", Timeout: time.Second, IsOutage: func(error) bool { return true }, Ping: c.ping}
			defer g.Close()
			waiting := ForRequest(t.Context())
			if c.answersOthers {
				time.AfterFunc(g.Timeout/2, func() { _ = g.Do(t.Context(), answer) })
			}
			require.ErrorIs(t, g.Do(t.Context(), hang), ErrTimedOut)
			timedOut := time.Now()
			require.ErrorIs(t, g.Do(waiting, answer), c.want, name)
			require.LessOrEqual(t, time.Since(timedOut), g.Timeout/8, name)
			require.NoError(t, g.Do(ForRequest(t.Context()), answer), "%s: a new request still tries", name)
		})
	}
}

func TestABreakerOpensOnlyIfNothingIsAnswered(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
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
