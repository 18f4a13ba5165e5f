package bills

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/bradenaw/juniper/xslices"
	"github.com/samber/lo"

	"github.com/refract/refract/internal/billing"
	"github.com/refract/refract/internal/billing/shard"
	"github.com/refract/refract/writers/bills/db"
	"github.com/refract/refract/writers/txn"
)

// claim records one trade time for each trade id of a big merchant, whose bills are sharded by month, and rejects the deliveries
// with another time. It returns those that may be written, which excludes any whose claim's shard is down.
func (w Bills) claim(ctx context.Context, routes *shard.Routes, deliveries []delivery) ([]delivery, error) {
	wanted := map[billing.Key]shard.Claim{}
	for _, d := range slices.Backward(deliveries) {
		if routes.Of(d.MerchantID).Big() {
			wanted[d.Key] = shard.ClaimOf(d.Bill)
		}
	}
	var mu sync.Mutex
	held := make(map[billing.Key]shard.Claim, len(wanted))
	inOrder := slices.SortedFunc(maps.Keys(wanted), billing.Key.Compare) // so that overlapping batches cannot deadlock
	err := txn.InShards(ctx, routes, inOrder, routes.OfTrade, func(tx *txn.Tx, part shard.Part[billing.Key]) error {
		claims, err := w.insertClaims(ctx, tx, routes, xslices.Map(part.Things, func(key billing.Key) shard.Claim { return wanted[key] }), part.Shards)
		tx.AfterCommit(func() {
			mu.Lock()
			defer mu.Unlock()
			maps.Copy(held, claims)
		})
		return err
	})
	return lo.Filter(deliveries, func(d delivery, _ int) bool {
		claim, isHeld := held[d.Key]
		if isHeld && claim.TradeMillis != d.TradeMillis {
			*d.result = rejected(billing.OtherTime(time.UnixMilli(claim.TradeMillis)))
			return false
		}
		return isHeld || !routes.Of(d.MerchantID).Big()
	}), err
}

// insertClaims returns the claim in force for each key: the new one, or an earlier one.
func (w Bills) insertClaims(ctx context.Context, tx *txn.Tx, routes *shard.Routes, claims []shard.Claim, shards []int) (map[billing.Key]shard.Claim, error) {
	columns := db.ClaimTradesParams{Correcting: w.Correcting, Shards: shards, Times: xslices.Map(claims, func(c shard.Claim) time.Time { return time.UnixMilli(c.TradeMillis) })}
	columns.Merchants, columns.Trades = shard.Columns(claims)
	inserted, err := db.New(tx).ClaimTrades(ctx, columns)
	inForce := lo.KeyBy(claims, shard.Claim.Identity)
	if err != nil || len(inserted) == len(claims) {
		return inForce, err
	}
	taken := maps.Clone(inForce)
	for _, row := range inserted {
		delete(taken, billing.Key(row))
	}
	keys := slices.Collect(maps.Keys(taken))
	earlier, err := shard.ReadClaims(ctx, tx.Conn, xslices.Map(keys, routes.OfTrade), keys)
	maps.Copy(inForce, lo.KeyBy(earlier, shard.Claim.Identity))
	return inForce, err
}
