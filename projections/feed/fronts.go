package feed

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/refract/refract/internal/loop"
	"github.com/refract/refract/internal/page"
	"github.com/refract/refract/projections/feed/db"
)

const (
	// MaxAge is when a pool is replaced, and so when someone else's restored post rejoins.
	MaxAge = 10 * time.Minute
	// A front is written again once it would spare later reads this much of their merge.
	frontStep = 30 * time.Second
	// settleEvery is how often a busy process learns a new watermark.
	settleEvery = time.Second
)

// Front is the top of someone's feed, as an earlier read merged it onto one version of their pool.
// It is complete up to a later watermark than the pool's, so the next read has less to merge.
type Front struct {
	Version int64
	// Through is the watermark, in microseconds.
	Through int64
	Entries []page.Mark
}

// A front is found by the token's subject, which is known before the first round trip.
func frontKey(subject string) string { return fmt.Sprintf("front:%x", sha256.Sum256([]byte(subject))) }

// Front is of version 0 if there is none.
func (p *Pools) Front(ctx context.Context, subject string) Front {
	marks := unpack(p.cache.Get(ctx, frontKey(subject))[0])
	if len(marks) == 0 || marks[0].Key <= 0 || marks[0].Key >= page.Top.Key {
		return Front{}
	}
	return Front{Version: marks[0].ID, Through: marks[0].Key, Entries: marks[1:]}
}

// Advance replaces a front, if that is worth a round trip. It leaves out the entries past the new one's watermark.
func (p *Pools) Advance(ctx context.Context, subject string, from, to Front) {
	if to.Version == from.Version && to.Through-from.Through < frontStep.Microseconds() {
		return
	}
	marks := slices.Concat([]page.Mark{{Key: to.Through, ID: to.Version}}, After(to.Entries, page.Mark{Key: to.Through + 1}))
	p.cache.Set(ctx, MaxAge, map[string][]byte{frontKey(subject): pack(marks)})
}

// settling holds the latest watermark that a process has learnt, in microseconds, and whether a read has used it.
type settling struct {
	watermark atomic.Int64
	used      atomic.Bool
}

// Settled is a time up to which a read that begins now finds every post. No read waits for it, so it may be old, or 0.
func (p *Pools) Settled() int64 {
	p.settling.used.Store(true)
	return p.settling.watermark.Load()
}

// Settle keeps Settled fresh while feeds are being read, until ctx ends.
func (p *Pools) Settle(ctx context.Context) {
	for loop.Pause(ctx, settleEvery) {
		if !p.settling.used.Swap(false) {
			continue
		}
		if watermark, err := db.New(p.main).Watermark(ctx); err == nil {
			p.settling.watermark.Store(watermark.UnixMicro())
		}
	}
}
