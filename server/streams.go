package server

import (
	"context"
	"math"
	"time"
)

// What sockets and event streams share.
const (
	pingEvery = 20 * time.Second
	// writeTimeout drops a subscriber who has stopped reading.
	writeTimeout = 5 * time.Second
)

// every repeats some work until ctx ends. It holds no goroutine in between, which would be a tenth of an idle stream's memory.
func every(ctx context.Context, pause time.Duration, work func()) {
	var timer *time.Timer
	timer = time.AfterFunc(math.MaxInt64, func() {
		if work(); ctx.Err() == nil {
			timer.Reset(pause)
		}
	})
	timer.Reset(pause)
	context.AfterFunc(ctx, func() { timer.Stop() })
}
