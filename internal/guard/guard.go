// Package guard stands around every call to a store. Each client library hangs
// on a frozen server unless its context has a deadline, so none is called without one.
package guard

import (
	"context"
	"time"

	"github.com/refract/refract/internal/fault"
	"github.com/refract/refract/internal/telemetry"
)

// Guard limits the calls to one store.
type Guard struct {
	Store   string
	Timeout time.Duration
	// IsOutage tells a store that did not answer from one that refused a request.
	IsOutage func(error) bool
}

// Do makes one call. An outage comes back as UNAVAILABLE, any other error as it is.
func (g *Guard) Do(ctx context.Context, call func(context.Context) error) error {
	ctx, cancel := g.Begin(ctx)
	defer cancel()
	return g.Classify(call(ctx))
}

// Begin and Classify are the two halves of Do, for a call whose answer is read later.
func (g *Guard) Begin(ctx context.Context) (context.Context, context.CancelFunc) {
	telemetry.RecordTrip(ctx, g.Store)
	return context.WithTimeout(ctx, g.Timeout)
}

func (g *Guard) Classify(err error) error {
	if err != nil && g.IsOutage(err) {
		return fault.Unavailable(g.Store, err)
	}
	return err
}
