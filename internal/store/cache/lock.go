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
	replies, _ := pipeline(ctx, c, func(p redis.Pipeliner) {
		for _, key := range keys {
			p.SetNX(ctx, c.prefix+key, token, ttl)
		}
	})
	busy = make([]bool, len(keys))
	var taken []string
	for i, reply := range replies {
		if busy[i] = !reply.(*redis.BoolCmd).Val(); !busy[i] {
			taken = append(taken, keys[i])
		}
	}
	locks.WithLabelValues("taken").Add(float64(len(taken)))
	locks.WithLabelValues("contended").Add(float64(len(replies) - len(taken)))
	locks.WithLabelValues("bypassed").Add(float64(len(keys) - len(replies)))
	return busy, func() { c.unlock(context.WithoutCancel(ctx), taken, token) }
}

func (c *Cache) unlock(ctx context.Context, keys []string, token string) {
	replies, _ := pipeline(ctx, c, func(p redis.Pipeliner) {
		for _, key := range keys {
			p.Eval(ctx, compareAndDelete, []string{c.prefix + key}, token)
		}
	})
	released := 0
	for _, reply := range replies {
		deleted, _ := reply.(*redis.Cmd).Int()
		released += deleted
	}
	unlocks.WithLabelValues("released").Add(float64(released))
	unlocks.WithLabelValues("lost").Add(float64(len(replies) - released))
	unlocks.WithLabelValues("failed").Add(float64(len(keys) - len(replies)))
}
