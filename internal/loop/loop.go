// Package loop runs background work that outlasts any outage.
package loop

import (
	"context"
	"log/slog"
	"time"

	"github.com/cenkalti/backoff/v5"
)

// Retry calls step until it succeeds, and fails only when ctx ends. It logs the
// first failure and the recovery, so that an outage does not flood the log.
func Retry(ctx context.Context, what string, step func(context.Context) error) error {
	pauses := backoff.NewExponentialBackOff()
	pauses.InitialInterval, pauses.MaxInterval = 50*time.Millisecond, 2*time.Second
	failures := 0
	_, err := backoff.Retry(ctx, func() (struct{}, error) { return struct{}{}, step(ctx) },
		backoff.WithBackOff(pauses),
		backoff.WithMaxElapsedTime(0),
		backoff.WithNotify(func(err error, _ time.Duration) {
			if failures++; failures == 1 {
				slog.WarnContext(ctx, "failing, will keep trying", "work", what, "error", err)
			}
		}))
	if err == nil && failures > 0 {
		slog.InfoContext(ctx, "recovered", "work", what, "failures", failures)
	}
	return err
}

// Poll calls step until ctx ends. While step finds work it is called again at
// once; after that the pauses double up to longest, since work comes in bursts.
func Poll(ctx context.Context, what string, longest time.Duration, step func(context.Context) (worked bool, err error)) {
	pause := longest
	for {
		var worked bool
		if Retry(ctx, what, func(ctx context.Context) (err error) {
			worked, err = step(ctx)
			return err
		}) != nil {
			return
		}
		if worked {
			pause = longest / 16
			continue
		}
		if !Pause(ctx, pause) {
			return
		}
		pause = min(2*pause, longest)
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
