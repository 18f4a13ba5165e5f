package bills

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/bradenaw/juniper/xslices"
	"github.com/samber/lo"

	"github.com/refract/refract/internal/billing"
	"github.com/refract/refract/internal/billing/shard"
	"github.com/refract/refract/internal/fault"
	"github.com/refract/refract/internal/store/pg"
	"github.com/refract/refract/writers/bills/db"
	"github.com/refract/refract/writers/txn"
)

// claim records one trade time for each trade id of a big merchant, whose bills are sharded by month, and rejects the deliveries
// with another time. It returns those that may be written, which excludes any whose claim's shard is down.
func (w batch) claim(ctx context.Context, deliveries []delivery) ([]delivery, error) {
	routes, wanted := w.routes, billSet{}
	for _, d := range slices.Backward(deliveries) {
		if routes.Of(d.MerchantID).Big() {
			wanted[d.Key] = d.Bill
		}
	}
	var mu sync.Mutex
	held := make(map[billing.Key]shard.Claim, len(wanted))
	inOrder := slices.SortedFunc(maps.Keys(wanted), billing.Key.Compare) // so that overlapping batches cannot deadlock
	err := txn.InShards(ctx, routes, inOrder, routes.OfTrade, func(tx *txn.Tx, part shard.Part[billing.Key]) error {
		claims, err := w.insertClaims(ctx, tx, xslices.Map(part.Things, func(key billing.Key) shard.Claim { return shard.ClaimOf(wanted[key]) }), part.Shards)
		tx.AfterCommit(func() {
			mu.Lock()
			defer mu.Unlock()
			maps.Copy(held, claims)
		})
		return err
	})
	contested := lo.FilterMap(inOrder, func(key billing.Key, _ int) (shard.Claim, bool) {
		claim, isHeld := held[key]
		return claim, isHeld && claim.TradeMillis != wanted[key].TradeMillis
	})
	moved, failure := w.reclaim(ctx, contested, wanted)
	if failure != nil { // it is not known whose claims they are
		held = lo.OmitByKeys(held, xslices.Map(contested, shard.Claim.Identity))
	}
	maps.Copy(held, moved)
	return lo.FilterMap(deliveries, func(d delivery, _ int) (delivery, bool) {
		claim, isHeld := held[d.Key]
		if isHeld && claim.TradeMillis != d.TradeMillis {
			*d.result = rejected(billing.OtherTime(time.UnixMilli(claim.TradeMillis)))
			return d, false
		}
		d.Corrections = claim.Corrections
		return d, isHeld || !routes.Of(d.MerchantID).Big()
	}), cmp.Or(failure, err)
}

// reclaim gives the claims of withdrawn bills the times that are now wanted. A correction first withdraws the bill from
// its month, so that it never counts in two. The bills stay locked while their claims move, so none comes back meanwhile.
func (w batch) reclaim(ctx context.Context, claims []shard.Claim, wanted billSet) (map[billing.Key]shard.Claim, error) {
	if w.Correcting || w.restoring {
		if err := w.occupy(ctx, claims, wanted); err != nil {
			return nil, err
		}
	}
	if w.Correcting {
		if err := w.withdraw(ctx, claims, func(recorded billing.Bill) (int64, bool) {
			return wanted[recorded.Key].ImportID, wanted[recorded.Key].Revision >= recorded.Revision
		}); err != nil {
			return nil, err
		}
	}
	var mu sync.Mutex
	old, moved := lo.KeyBy(claims, shard.Claim.Identity), map[billing.Key]shard.Claim{}
	err := txn.InShards(ctx, w.routes, claims, w.routes.OfClaim, func(holding *txn.Tx, part shard.Part[shard.Claim]) error {
		locked, err := shard.LockBills(ctx, holding.Conn, part.Shards, xslices.Map(part.Things, shard.Claim.Identity))
		if err != nil {
			return err
		}
		next := lo.FilterMap(locked, func(b billing.Bill, _ int) (shard.Claim, bool) {
			return shard.Claim{Key: b.Key, TradeMillis: wanted[b.Key].TradeMillis, Corrections: b.Corrections + 1}, b.IsWithdrawn()
		})
		return txn.InShards(ctx, w.routes, next, func(c shard.Claim) int { return w.routes.OfTrade(c.Key) }, func(tx *txn.Tx, part shard.Part[shard.Claim]) error {
			c := db.ReclaimParams{Shards: part.Shards}
			c.Merchants, c.Trades = shard.Columns(part.Things)
			for _, claim := range part.Things {
				c.OldTimes, c.Times = append(c.OldTimes, time.UnixMilli(old[claim.Key].TradeMillis)), append(c.Times, time.UnixMilli(claim.TradeMillis))
				c.Corrections = append(c.Corrections, claim.Corrections)
			}
			rows, err := db.New(tx).Reclaim(ctx, c)
			tx.AfterCommit(func() {
				mu.Lock()
				defer mu.Unlock()
				maps.Copy(moved, lo.PickByKeys(lo.KeyBy(part.Things, shard.Claim.Identity), xslices.Map(rows, func(row db.ReclaimRow) billing.Key { return billing.Key(row) })))
			})
			return err
		})
	})
	return moved, err
}

// occupy gives a withdrawn row to each claim whose bill was never written, as when a correction was cut off. The claim can then move like any other.
func (w batch) occupy(ctx context.Context, claims []shard.Claim, wanted billSet) error {
	return txn.InShards(ctx, w.routes, claims, w.routes.OfClaim, func(tx *txn.Tx, part shard.Part[shard.Claim]) error {
		written, _, err := w.write(ctx, tx, xslices.Map(part.Things, func(c shard.Claim) *billing.Bill {
			return new(billing.Bill{Key: c.Key, TradeMillis: c.TradeMillis, Corrections: c.Corrections, Currency: wanted[c.Key].Currency}.Withdrawal(0))
		}), false)
		return cmp.Or(err, w.follow(ctx, tx, nil, written))
	})
}

// requireClaims fails if a big merchant's withdrawn bill, which is locked and about to come back, has lost its claim since that was read.
func (w batch) requireClaims(ctx context.Context, returning []billing.Bill) error {
	returning = lo.Filter(returning, func(b billing.Bill, _ int) bool { return w.routes.Of(b.MerchantID).Big() })
	claims, err := shard.Gather(ctx, w.Shards, xslices.Map(returning, billing.Bill.Identity), (*shard.Routes).OfTrade,
		func(conn pg.Conn, part shard.Part[billing.Key]) ([]shard.Claim, error) {
			return shard.ReadClaims(ctx, conn, part.Shards, part.Things)
		})
	inForce := lo.KeyBy(claims.Rows, shard.Claim.Identity)
	if err == nil && slices.ContainsFunc(returning, func(b billing.Bill) bool { return inForce[b.Key].TradeMillis != b.TradeMillis }) {
		return fault.Unavailable("a bill", errors.New("its time is being corrected"))
	}
	return err
}

// insertClaims returns the claim in force for each key: the new one, or an earlier one.
func (w batch) insertClaims(ctx context.Context, tx *txn.Tx, claims []shard.Claim, shards []int) (map[billing.Key]shard.Claim, error) {
	columns := db.ClaimTradesParams{Correcting: w.Correcting, Shards: shards, Times: xslices.Map(claims, func(c shard.Claim) time.Time { return time.UnixMilli(c.TradeMillis) })}
	columns.Merchants, columns.Trades = shard.Columns(claims)
	inserted, err := db.New(tx).ClaimTrades(ctx, columns)
	inForce := lo.KeyBy(claims, shard.Claim.Identity)
	taken := maps.Clone(inForce)
	for _, row := range inserted {
		key := billing.Key{MerchantID: row.MerchantID, TradeID: row.TradeID}
		inForce[key] = shard.Claim{Key: key, TradeMillis: taken[key].TradeMillis, Corrections: row.Corrections}
		delete(taken, key)
	}
	if err != nil || len(taken) == 0 {
		return inForce, err
	}
	keys := slices.Collect(maps.Keys(taken))
	earlier, err := shard.ReadClaims(ctx, tx.Conn, xslices.Map(keys, w.routes.OfTrade), keys)
	maps.Copy(inForce, lo.KeyBy(earlier, shard.Claim.Identity))
	return inForce, err
}
