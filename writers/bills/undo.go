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

// Undo withdraws the bills of a span that hold something from an import, and records again what others had delivered of them.
// The import must be marked as undone. Its withdrawals stay its own, so an undo that was cut off finds them again.
func (w Bills) Undo(ctx context.Context, merchant billing.MerchantID, importID int64, span billing.Span, advance func(bills int)) error {
	zones, err := Zones(ctx, w.Main, []billing.MerchantID{merchant})
	if err != nil {
		return err
	}
	w.restoring = true
	for bills, err := range w.Shards.Walk(ctx, merchant, span.From.UnixMilli(), span.To.UnixMilli()) {
		var spoiled, outdated []billing.Bill
		if err == nil {
			spoiled, outdated, err = w.affected(ctx, merchant, importID, bills)
		}
		if err != nil {
			return err
		}
		slices.SortFunc(spoiled, func(a, b billing.Bill) int { return a.Compare(b.Key) })
		asRead := lo.Keyify(spoiled)
		if err := w.Shards.Follow(ctx, func(routes *shard.Routes) error {
			return batch{Bills: w, routes: routes, zones: zones}.withdraw(ctx, xslices.Map(spoiled, shard.ClaimOf), func(b billing.Bill) (int64, bool) {
				return importID, lo.HasKey(asRead, b)
			})
		}); err != nil {
			return err
		}
		if err := w.restore(ctx, merchant, append(spoiled, outdated...)); err != nil {
			return err
		}
		advance(len(spoiled))
	}
	return nil
}

// affected picks the bills that are the import's, or have taken a value from an undone one. It also picks those that came back
// with an older revision, while an undo was cut off.
func (w Bills) affected(ctx context.Context, merchant billing.MerchantID, importID int64, bills []billing.Bill) (spoiled, outdated []billing.Bill, err error) {
	spoiled, others := lo.FilterReject(bills, func(b billing.Bill, _ int) bool { return b.ImportID == importID })
	others = lo.Filter(others, func(b billing.Bill, _ int) bool { return b.Corrections > 0 && !b.IsWithdrawn() })
	versions, err := w.Shards.Versions(ctx, merchant, xslices.Map(others, billing.Bill.Identity))
	for _, bill := range others {
		switch kept := versions[bill.Key]; {
		case len(kept) == 0:
		case replay(kept).Revision > bill.Revision:
			outdated = append(outdated, bill)
		case slices.ContainsFunc(kept, func(v shard.Version) bool { return v.IsDeliveryOf(bill) }) && replay(kept).Content() != bill.Content():
			spoiled = append(spoiled, bill)
		}
	}
	return spoiled, outdated, err
}

func replay(versions []shard.Version) billing.Bill {
	return billing.Replay(xslices.Map(versions, func(v shard.Version) billing.Bill { return v.Bill }))
}

// restore ignores a rejection, which means that a later delivery stands.
func (w Bills) restore(ctx context.Context, merchant billing.MerchantID, bills []billing.Bill) error {
	versions, err := w.Shards.Versions(ctx, merchant, lo.Uniq(xslices.Map(bills, billing.Bill.Identity)))
	if err == nil && len(versions) > 0 {
		_, err = w.Write(ctx, xslices.Map(lo.Values(versions), replay))
	}
	return err
}
