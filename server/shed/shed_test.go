package shed

import (
	"context"
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/refract/refract/internal/fault"
)

const aim = 100 * time.Millisecond

// store works on some operations side by side, and slows down evenly past that. Its time is synctest's, so none passes.
type store struct {
	lane  *Lane
	cores int
	each  time.Duration
}

func (s store) serve(ctx context.Context, r Request) (took time.Duration, err error) {
	if err := s.lane.Check(r); err != nil {
		return 0, err
	}
	leave, err := s.lane.Enter(ctx, r)
	if err != nil {
		return 0, err
	}
	defer leave(true)
	took = s.each * time.Duration(max(s.cores, s.lane.Load().Running)) / time.Duration(s.cores)
	time.Sleep(took)
	return took, nil
}

type tally struct {
	served, refusedAtOnce, refusedLater int
	slowestRun, longestWait             time.Duration
}

// offer sends requests at a steady rate for 30 seconds, and counts those of the last 10.
func (s store) offer(t *testing.T, perSecond int, request func(n int) Request) (all tally) {
	type result struct {
		run, whole time.Duration
		err        error
	}
	results := make(chan result, 10*perSecond)
	for n := range 30 * perSecond {
		time.Sleep(time.Second / time.Duration(perSecond))
		go func() {
			began := time.Now()
			if run, err := s.serve(t.Context(), request(n)); n >= 20*perSecond {
				results <- result{run, time.Since(began), err}
			}
		}()
	}
	for range 10 * perSecond {
		switch r := <-results; {
		case r.err == nil:
			all.served, all.slowestRun, all.longestWait = all.served+1, max(all.slowestRun, r.run), max(all.longestWait, r.whole-r.run)
		case r.whole == 0:
			all.refusedAtOnce++
		default:
			all.refusedLater++
		}
	}
	return all
}

func anyone(n int) Request { return Request{Client: fmt.Sprint(n), Patience: time.Second} }

func TestTheLimitFindsWhatTheStoreCanTake(t *testing.T) {
	for name, s := range map[string]store{
		"from above":          {NewLane("test", 500, 1000, aim), 2, 10 * time.Millisecond},
		"from below":          {NewLane("test", 4, 1000, aim), 10, 50 * time.Millisecond},
		"though work is slow": {NewLane("test", 4, 1000, aim), 30, 150 * time.Millisecond},
	} {
		synctest.Test(t, func(t *testing.T) {
			const capacity = 200
			got := s.offer(t, 3*capacity, anyone)
			require.Greater(t, got.served, 10*capacity*9/10, name)
			require.Less(t, got.slowestRun, 5*aim, name)
			require.LessOrEqual(t, got.longestWait, time.Second*3/4, "%s: a lasting overload keeps the queue short", name)
			require.Greater(t, got.refusedAtOnce, 4*got.refusedLater, name)
			require.Empty(t, s.lane.flows, name)
			require.Empty(t, s.lane.present, name)
		})
	}
}

func TestAFloodWaitsBehindItself(t *testing.T) {
	for name, flood := range map[string]func(int) Request{
		"of one client":         func(n int) Request { return Request{"flooder", fmt.Sprint("post", n), time.Second} },
		"of one client, there":  func(int) Request { return Request{"flooder", "post", time.Second} },
		"of many, on one thing": func(n int) Request { return Request{fmt.Sprint("fan", n), "hot", time.Second} },
	} {
		synctest.Test(t, func(t *testing.T) {
			s, flooded := store{NewLane("test", 12, 12, aim), 2, 10 * time.Millisecond}, make(chan tally)
			go func() { flooded <- s.offer(t, 600, flood) }()
			others := s.offer(t, 10, func(n int) Request { return Request{fmt.Sprint(n), "post", time.Second} })
			require.Positive(t, (<-flooded).refusedAtOnce, name)
			require.Equal(t, []any{100, time.Duration(0)}, []any{others.served, others.longestWait}, name)
		})
	}
}

func TestOneFlowFillsHalfOfTheQueueAtMost(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		lane, flooder := NewLane("test", 2, 2, aim), Request{Client: "flooder", Patience: time.Hour}
		ctx, hangUp := context.WithCancel(t.Context())
		for lane.Check(flooder) == nil {
			go func() { _, _ = lane.Enter(ctx, flooder) }()
			synctest.Wait()
		}
		require.Equal(t, mostQueued/2, lane.Load().Queued)
		require.True(t, fault.Is(lane.Check(flooder), fault.CodeUnavailable))
		require.NoError(t, lane.Check(anyone(1)))
		refused := lane.Load().Refused
		hangUp()
		synctest.Wait()
		require.Zero(t, lane.Load().Queued)
		require.Equal(t, refused, lane.Load().Refused, "a client that hangs up is not refused")
	})
}
