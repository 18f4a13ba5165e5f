// Package loop runs background work that outlasts any outage.
package loop

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/refract/refract/internal/fault"
)

// ErrNotYet marks a failure that other work is about to fix, such as a table that is being created.
var ErrNotYet = errors.New("not ready yet")

// notYetPatience is how long ErrNotYet may last before it is logged.
const notYetPatience = time.Minute

// Retry calls step until it succeeds, and fails only when ctx ends. A panic counts as a failure. It logs
// the first failure and the recovery, so that an outage does not flood the log.
func Retry(ctx context.Context, what string, step func(context.Context) error) error {
	pauses := backoff.NewExponentialBackOff()
	pauses.InitialInterval, pauses.MaxInterval = 50*time.Millisecond, time.Second
	failures, warned, began := 0, false, time.Now()
	_, err := backoff.Retry(ctx, func() (struct{}, error) { return struct{}{}, fault.Catch(func() error { return step(ctx) }) },
		backoff.WithBackOff(pauses),
		backoff.WithMaxElapsedTime(0),
		backoff.WithNotify(func(err error, _ time.Duration) {
			if failures++; !warned && (!errors.Is(err, ErrNotYet) || time.Since(began) > notYetPatience) {
				warned = true
				slog.WarnContext(ctx, "failing, will keep trying", "work", what, "error", err)
			}
		}))
	if err == nil && warned {
		slog.InfoContext(ctx, "recovered", "work", what, "failures", failures)
	}
	return err
}

// Poll calls step until ctx ends. While step finds work it is called again at
// once. The first pause after that is half as long as the rest, since work comes in bursts.
func Poll(ctx context.Context, what string, longest time.Duration, step func(context.Context) (worked bool, err error)) {
	pause := longest
	for ctx.Err() == nil {
		var worked bool
		if Retry(ctx, what, func(ctx context.Context) (err error) {
			worked, err = step(ctx)
			return err
		}) != nil {
			return
		}
		if worked {
			pause = longest / 2
			continue
		}
		if !Pause(ctx, pause) {
			return
		}
		pause = longest
	}
}

// Linger returns a context that ends a while after ctx does, so that running work can finish at a shutdown.
func Linger(ctx context.Context, grace time.Duration) (context.Context, context.CancelFunc) {
	lingering, cancel := context.WithCancel(context.WithoutCancel(ctx))
	forget := context.AfterFunc(ctx, func() {
		Pause(lingering, grace)
		cancel()
	})
	return lingering, func() {
		forget()
		cancel()
	}
}

// Pause waits, and reports false if ctx ended first.
func Pause(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}
