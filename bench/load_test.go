package bench

import (
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/bradenaw/juniper/xslices"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"
)

// request does the nth piece of some work.
type request = func(n int) error

// closedLoop keeps some clients busy while more says so, and returns how many requests they made.
func closedLoop(b *testing.B, clients int, more func(n int) bool, do request) int {
	var next, done atomic.Int64
	group, ctx := errgroup.WithContext(b.Context())
	for range clients {
		group.Go(func() (err error) {
			for n := int(next.Add(1)) - 1; err == nil && ctx.Err() == nil && more(n); n = int(next.Add(1)) - 1 {
				err = do(n)
				done.Add(1)
			}
			return err
		})
	}
	require.NoError(b, group.Wait())
	return int(done.Load())
}

func upTo(count int) func(int) bool { return func(n int) bool { return n < count } }

// lasting is true for a span, which starts at its first call.
func lasting(span time.Duration) func(int) bool {
	end := sync.OnceValue(func() time.Time { return time.Now().Add(span) })
	return func(int) bool { return time.Now().Before(end()) }
}

// openLoop starts requests at random moments and a given rate, until ctx ends. It times each from when it
// was due, so that a stall counts against every request that it holds up. A machine that cannot keep
// the rate gets fewer requests, rather than so many at once that they time out.
func openLoop(ctx context.Context, perSecond float64, do request) (took samples, err error) {
	var mu sync.Mutex
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(16)
	random, next := rand.New(rand.NewPCG(1, 1)), time.Now()
	for n := 0; ; n++ {
		select {
		case <-ctx.Done():
			err = group.Wait()
			return took, err
		case <-time.After(time.Until(next)):
		}
		due := next // the first is due at once, so that no round is empty
		next = next.Add(time.Duration(random.ExpFloat64() / perSecond * float64(time.Second)))
		group.Go(func() error {
			err := do(n)
			mu.Lock()
			defer mu.Unlock()
			took.addTime(time.Since(due))
			return err
		})
	}
}

func openLoopFor(b *testing.B, span time.Duration, perSecond float64, do request) samples {
	ctx, cancel := context.WithTimeout(b.Context(), span)
	defer cancel()
	took, err := openLoop(ctx, perSecond, do)
	require.NoError(b, err)
	return took
}

// samples are measurements of one thing. Times are in milliseconds.
type samples []float64

func (s *samples) add(value float64)          { *s = append(*s, value) }
func (s *samples) addTime(took time.Duration) { s.add(took.Seconds() * 1000) }

func (s *samples) measure(work func()) { s.addTime(timed(work)) }

func timed(work func()) time.Duration {
	start := time.Now()
	work()
	return time.Since(start)
}

func (s samples) percentile(p int) float64 {
	return slices.Sorted(slices.Values(s))[min(len(s)*p/100, len(s)-1)]
}

func (s samples) median() float64 {
	sorted := slices.Sorted(slices.Values(s))
	return (sorted[(len(s)-1)/2] + sorted[len(s)/2]) / 2
}

// over divides round by round, since what slows the machine slows both sides of a round.
func (s samples) over(other samples) (ratios samples) {
	for i := range s {
		ratios.add(s[i] / other[i])
	}
	return ratios
}

// String gives the median and the range.
func (s samples) String() string {
	return fmt.Sprintf("%s (%s–%s)", rounded(s.median()), rounded(slices.Min(s)), rounded(slices.Max(s)))
}

func rounded(value float64) string {
	switch {
	case value < 10:
		return fmt.Sprintf("%.2f", value)
	case value < 100:
		return fmt.Sprintf("%.1f", value)
	}
	return fmt.Sprintf("%.0f", value)
}

func (s samples) report(b *testing.B, name string) {
	b.ReportMetric(0, "ns/op")
	for _, p := range []int{50, 95} {
		b.ReportMetric(s.percentile(p), fmt.Sprintf("%s-p%d-ms", name, p))
	}
}

func listed(values map[string]float64) string {
	return strings.Join(xslices.Map(slices.Sorted(maps.Keys(values)), func(name string) string { return name + " " + rounded(values[name]) }), ", ")
}

func say(format string, args ...any) { fmt.Printf(format+"\n", args...) }
