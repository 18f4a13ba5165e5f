package guard

import (
	"context"
	"errors"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/refract/refract/internal/fault"
	"github.com/refract/refract/internal/telemetry"
)

var fallbacks = telemetry.Counter("fallbacks_total", "Reads that PostgreSQL took over from a store that is down: admitted, or refused at the cap.", "store", "outcome")

// Cap bounds the reads that PostgreSQL takes over from a store that is down, so that one outage does not become two.
type Cap struct {
	store string
	slots *semaphore.Weighted
	wait  time.Duration
}

// NewCap takes how long a read may wait for its turn.
func NewCap(store string, most int, wait time.Duration) *Cap {
	telemetry.Zeroed(fallbacks, []string{store}, []string{"admitted", "refused"})
	return &Cap{store, semaphore.NewWeighted(int64(most)), wait}
}

// Enter is UNAVAILABLE past the cap. Otherwise leave must be called after the read.
func (c *Cap) Enter(ctx context.Context) (leave func(), err error) {
	ctx, cancel := context.WithTimeout(ctx, c.wait)
	defer cancel()
	if c.slots.Acquire(ctx, 1) != nil {
		fallbacks.WithLabelValues(c.store, "refused").Inc()
		return nil, fault.Overloaded.Of(c.store, errors.New("too many of its reads are already falling back to PostgreSQL"))
	}
	fallbacks.WithLabelValues(c.store, "admitted").Inc()
	return func() { c.slots.Release(1) }, nil
}
