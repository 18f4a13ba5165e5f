package guard

import (
	"context"
	"log/slog"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/refract/refract/internal/telemetry"
)

var breakersOpen = telemetry.Gauge("breaker_open", "Whether a store is being skipped, because it answers no ping.", "store")

// breaker is open for as long as pings time out and nothing else is answered. Library breakers count failed calls, so one caller's slow queries
// could close a store to everyone, and they spend a real request on finding out that the store is back.
// A store that refuses connections needs no breaker: that failure is quick already.
type breaker struct {
	open       atomic.Bool
	answeredAt atomic.Pointer[time.Time]
	silence    atomic.Pointer[silence]
	// pinger is held by the one goroutine that pings, until the store answers or ctx ends.
	pinger *semaphore.Weighted
	ctx    context.Context
	stop   context.CancelFunc
}

// A silence begins with a time-out that had no answer shortly before it, and lasts until any answer.
type silence struct {
	lastTimeOut time.Time
	// pingWait ends with the silence, or once a healthy store would have answered the ping.
	pingWait context.Context
	end      context.CancelFunc
}

// startPinging is called after a call has timed out.
func (g *Guard) startPinging() {
	b := &g.breaker
	if g.Ping == nil {
		return
	}
	if last := b.answeredAt.Load(); last == nil || time.Since(*last) > g.Timeout*3/4 {
		b.noteSilence(g.Timeout / 8)
	}
	if !b.pinger.TryAcquire(1) {
		return
	}
	go func() {
		defer b.pinger.Release(1)
		for b.ctx.Err() == nil && g.hangs(b.ctx) {
			g.setOpen(true)
		}
		b.endSilence()
		g.setOpen(false)
	}()
}

func (b *breaker) noteSilence(pingTime time.Duration) {
	known, next := b.silence.Load(), silence{lastTimeOut: time.Now()}
	if known == nil {
		next.pingWait, next.end = context.WithTimeout(b.ctx, pingTime)
	} else {
		next.pingWait, next.end = known.pingWait, known.end
	}
	b.silence.CompareAndSwap(known, &next)
}

func (b *breaker) endSilence() {
	if ended := b.silence.Swap(nil); ended != nil {
		ended.end()
	}
}

// fellSilentSince is true for a request that has waited its turn behind a call that timed out. It would otherwise wait twice as long.
// It gives the ping a moment, since one slow query on a quiet store looks the same.
func (b *breaker) fellSilentSince(arrival time.Time) bool {
	known := b.silence.Load()
	if known == nil || !arrival.Before(known.lastTimeOut) {
		return false
	}
	<-known.pingWait.Done()
	return b.silence.Load() != nil
}

// hangs is false for a store that answers other calls meanwhile: it is busy, or this process is.
func (g *Guard) hangs(ctx context.Context) bool {
	last := g.breaker.answeredAt.Load()
	ctx, cancel := context.WithTimeout(ctx, g.Timeout)
	defer cancel()
	return g.Ping(ctx) != nil && deadlinePassed(ctx) && g.breaker.answeredAt.Load() == last
}

func (g *Guard) setOpen(open bool) {
	switch {
	case g.breaker.open.Swap(open) == open:
	case open:
		breakersOpen.WithLabelValues(g.Store).Inc()
		slog.Warn("a store has stopped answering, and is skipped until it answers again", "store", g.Store)
	default:
		breakersOpen.WithLabelValues(g.Store).Dec()
		slog.Info("a store is no longer skipped", "store", g.Store)
	}
}

// Close returns when the pings have ended.
func (g *Guard) Close() {
	g.once.Do(g.init)
	g.breaker.stop()
	_ = g.breaker.pinger.Acquire(context.Background(), 1) // fails only if its context ends
	g.breaker.pinger.Release(1)
}
