package cache

import (
	"context"
	"strconv"
	"time"

	"github.com/redis/go-redis/v9"
)

// Recent is a set of ids that forgets the old ones, and the oldest when it is full.
type Recent struct {
	Key  string
	For  time.Duration
	Most int64
}

// Remember adds ids to a set.
func (c *Cache) Remember(ctx context.Context, set Recent, ids []int64) {
	if len(ids) == 0 {
		return
	}
	key, now := c.prefix+set.Key, float64(time.Now().UnixMilli())
	_, _ = pipeline(ctx, c, func(p redis.Pipeliner) {
		members := make([]redis.Z, len(ids))
		for i, id := range ids {
			members[i] = redis.Z{Score: now + float64(i)/float64(len(ids)), Member: id} // which keeps their order
		}
		p.ZAdd(ctx, key, members...)
		p.ZRemRangeByRank(ctx, key, 0, -set.Most-1)
		p.Expire(ctx, key, set.For)
	})
}

// Recall returns the ids that a set still holds, each with its position from 1, the oldest first.
func (c *Cache) Recall(ctx context.Context, set Recent) map[int64]int {
	replies, _ := pipeline(ctx, c, func(p redis.Pipeliner) {
		p.ZRangeArgs(ctx, redis.ZRangeArgs{Key: c.prefix + set.Key, ByScore: true, Start: time.Now().Add(-set.For).UnixMilli(), Stop: "+inf"})
	})
	ids := map[int64]int{}
	for _, reply := range replies {
		for i, member := range reply.(*redis.StringSliceCmd).Val() {
			id, _ := strconv.ParseInt(member, 10, 64)
			ids[id] = i + 1
		}
	}
	return ids
}
