// Package reconcile stores upstream trades and compares them with the bills. An event compares one pair within seconds. A window's check
// compares a whole hour, and only that can report a bill or a trade as missing. Both reread the rows, so they may repeat and run in any order.
package reconcile

import (
	"context"

	"github.com/refract/refract/internal/billing"
	"github.com/refract/refract/internal/billing/shard"
	"github.com/refract/refract/internal/billing/upstream"
	"github.com/refract/refract/internal/store/pg"
	"github.com/refract/refract/writers/txn"
)

// sliceSize bounds one read or write of trades.
const sliceSize = 4000

// Reconciler writes trades, windows and discrepancies.
type Reconciler struct {
	Main   *pg.DB
	Shards *shard.Router
	// Endpoint is nil where the trade system has none.
	Endpoint *upstream.Endpoint
}

// atHomes runs work in the home shards of some items' merchants. Work may be run again, after a shard has moved.
func atHomes[T any](ctx context.Context, r Reconciler, things []T, merchant func(T) billing.MerchantID, work func(*txn.Tx, shard.Part[T]) error) error {
	return r.Shards.Follow(ctx, func(routes *shard.Routes) error {
		return txn.InShards(ctx, routes, things, func(thing T) int { return shard.Home(merchant(thing)) }, work)
	})
}

func (r Reconciler) atHome(ctx context.Context, merchant billing.MerchantID, work func(tx *txn.Tx, home int) error) error {
	return atHomes(ctx, r, []billing.MerchantID{merchant}, func(id billing.MerchantID) billing.MerchantID { return id },
		func(tx *txn.Tx, part shard.Part[billing.MerchantID]) error { return work(tx, part.Shards[0]) })
}
