package relay

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"time"

	"github.com/refract/refract/internal/event"
	"github.com/refract/refract/internal/fault"
	"github.com/refract/refract/internal/loop"
	"github.com/refract/refract/internal/store/guard"
	"github.com/refract/refract/internal/store/pg"
	"github.com/refract/refract/internal/telemetry"
	"github.com/refract/refract/relay/db"
)

// triesOfOneMessage is how often in a row a message may fail for no known reason before it is parked.
const triesOfOneMessage = 5

// handling gives messages to a consumer, wherever they come from: its topics, an outbox, or those that it held.
type handling struct {
	Consumer
	main  *db.Queries
	stall *stall
}

func newHandling(consumer Consumer, main *pg.DB) handling {
	return handling{consumer, db.New(main), newStall(consumer.Name, main)}
}

// deliver returns when each message has been handled, parked or held. It fails only when ctx ends.
func (h handling) deliver(ctx context.Context, messages []event.Message) error {
	refusals, err := h.handleBisecting(ctx, messages)
	if err != nil {
		return err
	}
	later, err := h.parkBad(ctx, messages, refusals)
	if err != nil || len(later) == 0 {
		return err
	}
	return h.retry(ctx, "hold messages for "+h.Name, func(ctx context.Context) error { return h.hold(ctx, messages, later) })
}

// handleBisecting handles what it can, and returns the reasons for the rest. An outage is retried for ever.
// Any other failure halves the batch until the bad message is alone. So does a time-out, which a batch of that size might always meet.
func (h handling) handleBisecting(ctx context.Context, messages []event.Message) (event.Refusals, error) {
	if len(messages) == 0 {
		return nil, nil
	}
	failure, err := h.retryOutages(ctx, messages)
	refusals := event.Refusals{}
	switch {
	case err != nil || failure == nil:
		return nil, err
	case errors.As(failure, &refusals):
		return refusals, nil
	case len(messages) == 1:
		return event.Refusals{0: failure}, nil
	case errors.Is(failure, guard.ErrTimedOut):
		slog.WarnContext(ctx, "a batch timed out, and is halved", "consumer", h.Name, "events", len(messages), "error", failure)
	}
	before := 0
	for half := range slices.Chunk(messages, (len(messages)+1)/2) {
		if ctx.Err() != nil { // or each half would get its own grace period
			return nil, ctx.Err()
		}
		refused, err := h.handleBisecting(ctx, half)
		if err != nil {
			return nil, err
		}
		for i, reason := range refused {
			refusals[before+i] = reason
		}
		before += len(half)
	}
	return refusals, nil
}

// retryOutages calls the handler until it succeeds, or fails in a way that a retry would not fix.
func (h handling) retryOutages(ctx context.Context, messages []event.Message) (failure, err error) {
	unexplained := 0
	err = h.retry(telemetry.WithCauses(ctx, event.Causes(messages...)), "handle events for "+h.Name, func(ctx context.Context) error {
		err := h.try(ctx, messages)
		if err == nil || ctx.Err() != nil {
			return err
		}
		if unexplained++; classOf(err) != unexpected {
			unexplained = 0
		}
		isRefused := errors.Is(err, event.ErrBad) || errors.As(err, new(event.Refusals)) || unexplained == triesOfOneMessage
		if isRefused || len(messages) > 1 && (unexplained > 0 || errors.Is(err, guard.ErrTimedOut)) {
			failure, err = err, nil
		}
		return err
	})
	return failure, err
}

// retry is loop.Retry that lets `refract status` see the failures.
func (h handling) retry(ctx context.Context, what string, step func(context.Context) error) error {
	return loop.Retry(ctx, what, func(ctx context.Context) error {
		err := step(ctx)
		h.stall.note(ctx, err)
		return err
	})
}

// try calls the handler once, and lets it finish during a shutdown.
func (h handling) try(ctx context.Context, messages []event.Message) error {
	ctx, done := loop.Linger(ctx, shutdownGrace)
	defer done()
	ctx, span := telemetry.Start(ctx, "consume for "+h.Name)
	defer span.End()
	began := time.Now()
	err := fault.Catch(func() error { return h.Handle(ctx, messages) })
	handleSeconds.WithLabelValues(h.Name).Observe(time.Since(began).Seconds())
	if err != nil {
		span.Fail(classOf(err))
		failures.WithLabelValues(h.Name, classOf(err)).Inc()
		return err
	}
	telemetry.LogEach(ctx, "handled an event", "consumer", h.Name)
	return nil
}
