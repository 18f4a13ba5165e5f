package cache

import (
	"context"
	"time"

	"github.com/bradenaw/juniper/xslices"
	"github.com/go-redis/redis_rate/v10"
	"github.com/redis/go-redis/v9"
	"golang.org/x/time/rate"

	"github.com/refract/refract/internal/store/memory"
)

// ownShare says that each process grants a client a hundredth of the allowance by itself, on top of the shared one.
// Most clients need no more, and so cost no round trip.
const ownShare = 100

// Allowances gives each client some points for a span of time, which refill evenly. All processes share
// them through Redis, and each keeps its own while Redis is down.
type Allowances struct {
	// shared takes points from the allowance in Redis.
	shared           func(ctx context.Context, client string, points int) (wait time.Duration, err error)
	small, whileDown limiters
}

// limiters is this process's own count for each recent client.
type limiters struct {
	points   int
	per      time.Duration
	byClient memory.Cache[string, *rate.Limiter]
}

func newLimiters(points int, per time.Duration) limiters {
	return limiters{points, per, memory.New(20_000, func(string, *rate.Limiter) int { return 1 })}
}

func (l limiters) of(client string) *rate.Limiter {
	limiter, ok := l.byClient.GetIfPresent(client)
	if !ok {
		limiter, _ = l.byClient.SetIfAbsent(client, rate.NewLimiter(rate.Limit(float64(l.points)/l.per.Seconds()), l.points))
	}
	return limiter
}

func (c *Cache) Allowances(allowed int, per time.Duration) *Allowances {
	limiter := redis_rate.NewLimiter(namespaced{clientOf(c), c.prefix})
	shared := func(ctx context.Context, client string, points int) (wait time.Duration, err error) {
		err = c.guard.Do(ctx, func(ctx context.Context) error {
			result, err := limiter.AllowN(ctx, client, redis_rate.Limit{Rate: allowed, Burst: allowed, Period: per}, points)
			if err == nil {
				wait = max(result.RetryAfter, 0)
			}
			return err
		})
		return wait, err
	}
	return &Allowances{shared, newLimiters(max(1, allowed/ownShare), per), newLimiters(allowed, per)}
}

// Take spends points, or else spends none and says how long it takes until the client has them.
// A cost above the whole allowance is capped at that, since no wait would be long enough.
func (a *Allowances) Take(ctx context.Context, client string, points int) (wait time.Duration) {
	if a.small.of(client).AllowN(time.Now(), points) {
		return 0
	}
	points = min(points, a.whileDown.points)
	wait, err := a.shared(ctx, client, points)
	if err == nil {
		return wait
	}
	now := time.Now()
	reservation := a.whileDown.of(client).ReserveN(now, points)
	if wait = reservation.DelayFrom(now); wait > 0 {
		reservation.CancelAt(now)
	}
	return wait
}

// namespaced puts the namespace before the limiter's keys, to which the library gives a prefix of its own.
type namespaced struct {
	redis.Cmdable
	prefix string
}

func (n namespaced) key(key string) string { return n.prefix + key }

func (n namespaced) Eval(ctx context.Context, script string, keys []string, args ...any) *redis.Cmd {
	return n.Cmdable.Eval(ctx, script, xslices.Map(keys, n.key), args...)
}

func (n namespaced) EvalSha(ctx context.Context, digest string, keys []string, args ...any) *redis.Cmd {
	return n.Cmdable.EvalSha(ctx, digest, xslices.Map(keys, n.key), args...)
}
