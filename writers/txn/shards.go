package txn

import (
	"context"

	"github.com/refract/refract/internal/billing/shard"
)

// InShards runs work in one transaction for each database that holds some of the items, under
// their shards' fences. Within Router.Follow it may be called again, also for parts that committed.
func InShards[T any](ctx context.Context, routes *shard.Routes, things []T, shardOf func(T) int, work func(*Tx, shard.Part[T]) error) error {
	_, err := shard.Scatter(routes, things, shardOf, func(part shard.Part[T]) error {
		return Run(ctx, part.Database, func(tx *Tx) error {
			if err := part.Hold(ctx, tx.Conn); err != nil {
				return err
			}
			return work(tx, part)
		})
	})
	return err
}
