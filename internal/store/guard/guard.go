// Package guard wraps every call to a store in a time-out, since each client library hangs
// on a frozen server without one, and a breaker, so that not every request has to wait it out.
package guard

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/refract/refract/internal/fault"
	"github.com/refract/refract/internal/telemetry"
)

var (
	calls = telemetry.Counter("store_calls_total", "Calls to a store: answered, failed, timed_out, or skipped because it was known to be down.", "store", "outcome")

	errSkipped = errors.New("it has stopped answering")
	// ErrTimedOut marks an outage that may only mean that the call was too large.
	ErrTimedOut = errors.New("timed out")
)

// Guard limits the calls to one store.
type Guard struct {
	Store   string
	Timeout time.Duration
	// IsOutage is true if the store did not answer, and false if it refused a request.
	IsOutage func(error) bool
	// Diagnose classifies the errors that are specific to this store's client, and returns "" for the rest. It is optional.
	Diagnose func(error) fault.Outage
	// Ping is the breaker's probe. Without it there is no breaker.
	Ping func(context.Context) error

	breaker breaker
	once    sync.Once
}

func (g *Guard) init() {
	g.breaker.pinger = semaphore.NewWeighted(1)
	g.breaker.ctx, g.breaker.stop = context.WithCancel(context.Background())
	telemetry.Zeroed(calls, []string{g.Store}, []string{"answered", "failed", "timed_out", "skipped"})
	telemetry.Zeroed(breakersOpen, []string{g.Store})
}

// Do makes one call. An outage comes back as UNAVAILABLE, any other error as it is.
func (g *Guard) Do(ctx context.Context, call func(context.Context) error) error {
	ctx, cancel, err := g.Begin(ctx)
	if err != nil {
		return err
	}
	defer cancel()
	return g.End(ctx, call(ctx))
}

// Begin and End are the two halves of Do, for a call whose answer is read later.
func (g *Guard) Begin(ctx context.Context) (context.Context, context.CancelFunc, error) {
	g.once.Do(g.init)
	if outage := g.knownOutage(ctx); outage != "" {
		calls.WithLabelValues(g.Store, "skipped").Inc()
		return nil, nil, outage.Of(g.Store, errSkipped)
	}
	telemetry.RecordTrip(ctx, g.Store)
	ctx, cancel := context.WithTimeout(ctx, g.Timeout)
	return ctx, cancel, nil
}

// Skips says whether a call would fail without being sent.
func (g *Guard) Skips(ctx context.Context) bool { return g.knownOutage(ctx) != "" }

// knownOutage is why the store is being skipped, if it is.
func (g *Guard) knownOutage(ctx context.Context) fault.Outage {
	if ctx.Value(bypassKey{}) != nil {
		return ""
	}
	if g.breaker.open.Load() {
		return fault.Unreachable
	}
	r, isRequest := ctx.Value(requestKey{}).(*request)
	if !isRequest {
		return ""
	}
	if earlier, timedOut := r.timedOut.Load(g); timedOut {
		return earlier.(fault.Outage)
	}
	if g.breaker.fellSilentSince(r.arrival) {
		return fault.Unreachable
	}
	return ""
}

func (g *Guard) End(ctx context.Context, err error) error {
	if err == nil || !g.IsOutage(err) {
		g.breaker.answeredAt.Store(new(time.Now()))
		g.breaker.endSilence()
		calls.WithLabelValues(g.Store, "answered").Inc()
		return err
	}
	late := deadlinePassed(ctx)
	outcome, outage := "failed", g.diagnose(err, late)
	if late {
		if r, isRequest := ctx.Value(requestKey{}).(*request); isRequest {
			r.timedOut.Store(g, outage)
		}
		g.startPinging()
	}
	if late || outage == fault.TimedOut { // the store may have a limit of its own
		outcome, err = "timed_out", fmt.Errorf("%w: %w", ErrTimedOut, err)
	}
	calls.WithLabelValues(g.Store, outcome).Inc()
	return outage.Of(g.Store, err)
}

// Classify is End for a failure inside a reply.
func (g *Guard) Classify(err error) error {
	if err != nil && g.IsOutage(err) {
		return g.diagnose(err, false).Of(g.Store, err)
	}
	return err
}

// deadlinePassed allows 10 ms, since a client may give up a moment before its context does.
func deadlinePassed(ctx context.Context) bool {
	deadline, _ := ctx.Deadline()
	return time.Until(deadline) < 10*time.Millisecond
}

type bypassKey struct{}

// BypassBreaker makes calls go through even if their store is being skipped. It is for finishing what has begun.
func BypassBreaker(ctx context.Context) context.Context {
	return context.WithValue(ctx, bypassKey{}, true)
}

type requestKey struct{}

type request struct {
	arrival time.Time
	// timedOut has the outage for each Guard.
	timedOut sync.Map
}

// ForRequest makes a request skip any store that has timed out in it, or has fallen silent since it arrived. So it waits for each only once.
func ForRequest(ctx context.Context) context.Context {
	return context.WithValue(ctx, requestKey{}, &request{arrival: time.Now()})
}
