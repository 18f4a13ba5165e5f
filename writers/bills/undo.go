package bills

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"

	"github.com/bradenaw/juniper/xslices"
	"github.com/samber/lo"

	"github.com/refract/refract/internal/billing"
	"github.com/refract/refract/internal/billing/shard"
	"github.com/refract/refract/writers/bills/db"
	"github.com/refract/refract/writers/txn"
)

// keep stores versions of bills.
func (w batch) keep(ctx context.Context, tx *txn.Tx, bills []billing.Bill) error {
	if len(bills) == 0 {
		return nil
	}
	var c db.KeepVersionsParams
	c.Merchants, c.Trades = shard.Columns(bills)
	for _, b := range bills {
		content, err := json.Marshal(b)
		if err != nil {
			return err
		}
		c.Shards, c.Versions, c.Imports = append(c.Shards, w.shardOf(&b)), append(c.Versions, b.Version()), append(c.Imports, b.ImportID)
		c.Times, c.Contents = append(c.Times, b.TradeTime()), append(c.Contents, content)
	}
	return db.New(tx.Deferred()).KeepVersions(ctx, c)
}

// withdraw takes away those of some bills, in the order of their keys, for which by names an import. It keeps them as versions, unless they are that import's own.
func (w batch) withdraw(ctx context.Context, claims []shard.Claim, by func(billing.Bill) (importID int64, withdraws bool)) error {
	return txn.InShards(ctx, w.routes, claims, w.routes.OfClaim, func(tx *txn.Tx, part shard.Part[shard.Claim]) error {
		locked, err := shard.LockBills(ctx, tx.Conn, part.Shards, xslices.Map(part.Things, shard.Claim.Identity))
		if err != nil {
			return err
		}
		var withdrawals []*billing.Bill
		var kept []billing.Bill
		locked = slices.DeleteFunc(locked, billing.Bill.IsWithdrawn)
		for _, bill := range locked {
			if importID, withdraws := by(bill); withdraws {
				if withdrawals = append(withdrawals, new(bill.Withdrawal(importID))); bill.ImportID != importID {
					kept = append(kept, bill)
				}
			}
		}
		if _, _, err := w.write(ctx, tx, withdrawals, true); err != nil {
			return err
		}
		return cmp.Or(w.keep(ctx, tx, kept), w.follow(ctx, tx, lo.KeyBy(locked, billing.Bill.Identity), withdrawals))
	})
}

// Undo withdraws the bills of a span that stand as an import wrote them, and records again what others had delivered of them.
// The import must be marked as undone. Its withdrawals stay its own, so an undo that was cut off finds them again.
func (w Bills) Undo(ctx context.Context, merchant billing.MerchantID, importID int64, span billing.Span, advance func(bills int)) error {
	zones, err := Zones(ctx, w.Main, []billing.MerchantID{merchant})
	if err != nil {
		return err
	}
	isItsOwn := func(b billing.Bill) (int64, bool) { return importID, b.ImportID == importID }
	for bills, err := range w.Shards.Walk(ctx, merchant, span.From.UnixMilli(), span.To.UnixMilli()) {
		if err != nil {
			return err
		}
		bills = slices.DeleteFunc(bills, func(b billing.Bill) bool { return b.ImportID != importID })
		slices.SortFunc(bills, func(a, b billing.Bill) int { return a.Compare(b.Key) })
		if err := w.Shards.Follow(ctx, func(routes *shard.Routes) error {
			return batch{Bills: w, routes: routes, zones: zones}.withdraw(ctx, xslices.Map(bills, shard.ClaimOf), isItsOwn)
		}); err != nil {
			return err
		}
		if err := w.restore(ctx, merchant, lo.Uniq(xslices.Map(bills, billing.Bill.Identity))); err != nil {
			return err
		}
		advance(len(bills))
	}
	return nil
}

// restore ignores a rejection, which means that a later delivery stands.
func (w Bills) restore(ctx context.Context, merchant billing.MerchantID, keys []billing.Key) error {
	if len(keys) == 0 {
		return nil
	}
	versions, err := w.Shards.Versions(ctx, merchant, keys)
	if err != nil {
		return err
	}
	_, err = w.Write(ctx, lo.MapToSlice(versions, func(_ billing.Key, versions []shard.Version) billing.Bill {
		return billing.Replay(xslices.Map(versions, func(v shard.Version) billing.Bill { return v.Bill }))
	}))
	return err
}
