// Package cache is Redis, which only speeds things up. When it fails, a read
// misses, a write is dropped and a lock is granted, so callers have no errors to handle.
package cache

import (
	"context"
	"errors"
	"io"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/logging"

	"github.com/refract/refract/internal/store/guard"
)

// The client would log each failed dial, which floods the log during an outage.
func init() { logging.Disable() }

// Cache keeps its keys and channels under one namespace.
type Cache struct {
	// client is a redis.UniversalClient. If a field or a method named that type, each package that holds a Cache would take seconds longer to compile.
	client io.Closer
	prefix string
	guard  *guard.Guard
}

func clientOf(c *Cache) redis.UniversalClient { return c.client.(redis.UniversalClient) }

// Open does not connect.
func Open(url, namespace string, timeout time.Duration) (*Cache, error) {
	client, err := NewClient(url)
	if err != nil {
		return nil, err
	}
	return &Cache{client: client, prefix: namespace + ":", guard: &guard.Guard{
		Store: "redis", Timeout: timeout, IsOutage: func(error) bool { return true }, Diagnose: diagnose,
		// A replica or a full server answers PING. This write changes nothing, since the key never exists.
		Ping: func(ctx context.Context) error { return client.SetXX(ctx, namespace+":ping", "", 0).Err() },
	}}, nil
}

func (c *Cache) Close() {
	c.guard.Close()
	_ = c.client.Close()
}

// Ping fails unless Redis takes writes.
func (c *Cache) Ping(ctx context.Context) error { return c.guard.Check(ctx, c.guard.Ping) }

// Get returns a value for each key, nil for a miss.
func (c *Cache) Get(ctx context.Context, keys ...string) [][]byte {
	replies, _ := pipeline(ctx, c, func(p redis.Pipeliner) {
		for _, key := range keys {
			p.Get(ctx, c.prefix+key)
		}
	})
	values, hits := make([][]byte, len(keys)), 0
	for i, reply := range replies {
		if value, err := reply.(*redis.StringCmd).Bytes(); err == nil {
			values[i] = value
			hits++
		}
	}
	reads.WithLabelValues("hit").Add(float64(hits))
	reads.WithLabelValues("miss").Add(float64(len(replies) - hits))
	reads.WithLabelValues("bypassed").Add(float64(len(keys) - len(replies)))
	return values
}

// Set stores values for a while.
func (c *Cache) Set(ctx context.Context, ttl time.Duration, values map[string][]byte) {
	_, _ = pipeline(ctx, c, func(p redis.Pipeliner) {
		for key, value := range values {
			p.Set(ctx, c.prefix+key, value, ttl)
		}
	})
}

// Delete reports a failure, since the values then live on until they expire.
func (c *Cache) Delete(ctx context.Context, keys ...string) error {
	_, err := pipeline(ctx, c, func(p redis.Pipeliner) {
		for _, key := range keys {
			p.Del(ctx, c.prefix+key)
		}
	})
	return err
}

// pipeline sends commands in one round trip. Each names one key, as Redis Cluster requires.
func pipeline(ctx context.Context, c *Cache, queue func(redis.Pipeliner)) (replies []redis.Cmder, err error) {
	p := clientOf(c).Pipeline()
	if queue(p); p.Len() == 0 {
		return nil, nil
	}
	err = c.guard.Do(ctx, func(ctx context.Context) error {
		if replies, err = p.Exec(ctx); errors.Is(err, redis.Nil) {
			return nil
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return replies, nil
}
