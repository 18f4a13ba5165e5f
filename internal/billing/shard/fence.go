package shard

import (
	"context"
	"fmt"
	"slices"

	"github.com/samber/lo"

	"github.com/refract/refract/internal/billing/shard/db"
	"github.com/refract/refract/internal/store/pg"
)

// fencedError tells Follow of a shard whose fence is not at the epoch of its route.
type fencedError struct {
	shard int
	Placement
}

func (e *fencedError) Error() string {
	return fmt.Sprintf("shard %d is at epoch %d on %s, and its route is not", e.shard, e.Epoch, e.Database)
}

// Hold begins a writer's transaction. Until it ends, no move can raise the fences of the part's shards.
func (p Part[T]) Hold(ctx context.Context, tx pg.Conn) error {
	// Two statements, since the epochs must be read after any wait for the locks.
	if err := db.New(tx.Deferred()).ShareFences(ctx, slices.Compact(slices.Sorted(slices.Values(p.Shards)))); err != nil {
		return err
	}
	return p.check(ctx, tx)
}

// check also ends each read. Epochs only rise, so a fence that is still right was right during the read.
func (p Part[T]) check(ctx context.Context, conn pg.Conn) error {
	shards := slices.Compact(slices.Sorted(slices.Values(p.Shards)))
	fences, err := db.New(conn).Epochs(ctx, shards)
	if err != nil {
		return err
	}
	epochs := lo.KeyBy(fences, func(fence db.EpochsRow) int { return fence.Shard })
	for _, shard := range shards {
		if found := (Placement{p.Database.Name(), epochs[shard].Epoch}); found != p.routes.Placements[shard] {
			return &fencedError{shard, found}
		}
	}
	return nil
}

// Exclude is the mover's side of Hold: it waits for the shard's writers, and keeps new ones waiting
// until the transaction ends. It gives up soon, since they are already queueing behind it.
func Exclude(ctx context.Context, tx pg.Conn, shard int) error {
	queries := db.New(tx)
	if err := queries.LimitFenceWaits(ctx); err != nil {
		return err
	}
	return queries.LockFence(ctx, shard)
}
