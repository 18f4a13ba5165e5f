package cache

import (
	"context"
	"crypto/rand"
	"time"

	"github.com/redis/go-redis/v9"
)

// A lock may have expired and passed to someone else, so only its own token deletes it.
const compareAndDelete = `if redis.call("GET", KEYS[1]) == ARGV[1] then return redis.call("DEL", KEYS[1]) end return 0`

// Lock takes whichever of the keys are free, and reports those that someone else holds.
// A lock only saves repeated work: nothing may rely on it to be correct.
func (c *Cache) Lock(ctx context.Context, ttl time.Duration, keys []string) (busy []bool, release func()) {
	token := rand.Text()
	replies, _ := c.pipeline(ctx, func(p redis.Pipeliner) {
		for _, key := range keys {
			p.SetNX(ctx, c.prefix+key, token, ttl)
		}
	})
	busy = make([]bool, len(keys))
	for i, reply := range replies {
		busy[i] = !reply.(*redis.BoolCmd).Val()
	}
	return busy, func() {
		ctx := context.WithoutCancel(ctx)
		_, _ = c.pipeline(ctx, func(p redis.Pipeliner) {
			for i := range replies {
				if !busy[i] {
					p.Eval(ctx, compareAndDelete, []string{c.prefix + keys[i]}, token)
				}
			}
		})
	}
}

// Debounce reports true for a key at most once in each period.
func (c *Cache) Debounce(ctx context.Context, period time.Duration, key string) bool {
	busy, _ := c.Lock(ctx, period, []string{key})
	return !busy[0]
}
