package bills

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/bradenaw/juniper/xslices"
	"github.com/samber/lo"

	"github.com/refract/refract/internal/billing"
	"github.com/refract/refract/internal/billing/shard"
	"github.com/refract/refract/internal/event"
	"github.com/refract/refract/writers/bills/db"
	"github.com/refract/refract/writers/txn"
)

type billSet = map[billing.Key]billing.Bill

// record writes the bills of one database. Most trades are new, so it first
// inserts them all, which locks those that are not; only these are read and compared.
func (w Bills) record(ctx context.Context, tx *txn.Tx, routes *shard.Routes, bills []billing.Bill, folded foldings) ([]Result, error) {
	if w.Correcting {
		// A promotion copies each bill to the shard of its month, so a bill that changed months would end up in two.
		if moving, err := db.New(tx).IsBeingPromoted(ctx, lo.Uniq(xslices.Map(bills, func(b billing.Bill) int64 { return b.MerchantID }))); moving || err != nil {
			return nil, cmp.Or(err, errors.New("bills cannot be corrected while their merchant is being promoted"))
		}
	}
	first := make(billSet, len(bills))
	for _, bill := range slices.Backward(bills) {
		first[bill.Key] = bill
	}
	written, err := write(ctx, tx, routes, first, folded, false)
	if err != nil {
		return nil, err
	}
	var shards []int
	var known []billing.Key
	for key, bill := range first {
		if _, isNew := written[key]; !isNew {
			shards, known = append(shards, routes.OfClaim(shard.ClaimOf(bill))), append(known, key)
		}
	}
	recorded, err := shard.ReadBills(ctx, tx.Conn, shards, known)
	if err != nil {
		return nil, err
	}
	before := lo.KeyBy(recorded, billing.Bill.Identity)
	results, replacements := w.decide(routes, bills, maps.Clone(before))
	replaced, err := write(ctx, tx, routes, replacements, folded, true)
	maps.Copy(written, replaced)
	tx.Emit(event.Bills.Record(event.BillsRecorded, xslices.Map(slices.Collect(maps.Values(written)), func(b billing.Bill) event.Change {
		return event.Change{Key: b.Key, Revision: b.Revision, Times: []time.Time{b.TradeTime(), cmp.Or(before[b.Key], b).TradeTime()}}
	}))...)
	return results, err
}

// decide gives each bill its result, and returns those that replace another. It keeps current up to date.
func (w Bills) decide(routes *shard.Routes, bills []billing.Bill, current billSet) (results []Result, replacements billSet) {
	results, replacements = make([]Result, len(bills)), billSet{}
	for i, bill := range bills {
		results[i] = Result{Outcome: Applied, BillID: new(bill.GlobalID())}
		recorded, known := current[bill.Key]
		if !known {
			current[bill.Key] = bill
			continue
		}
		keepsItsShard := routes.OfClaim(shard.ClaimOf(bill)) == routes.OfClaim(shard.ClaimOf(recorded))
		switch merged, err := bill.Over(recorded, w.Correcting && keepsItsShard); {
		case err != nil:
			results[i].Outcome, results[i].Message = Rejected, new(err.Error())
		case merged != recorded:
			current[bill.Key], replacements[bill.Key] = merged, merged
		default:
			results[i].Outcome = StaleIgnored
		}
	}
	return results, replacements
}

// write takes its row locks in key order, so that overlapping batches cannot deadlock.
func write(ctx context.Context, tx *txn.Tx, routes *shard.Routes, bills billSet, folded foldings, overwrite bool) (written billSet, err error) {
	if len(bills) == 0 {
		return nil, nil
	}
	keys := slices.SortedFunc(maps.Keys(bills), billing.Key.Compare)
	columns := db.WriteBillsParams{Overwrite: overwrite}
	columns.Merchants, columns.Trades = shard.Columns(keys)
	for _, key := range keys {
		b, c := bills[key], &columns
		c.Shards = append(c.Shards, routes.OfClaim(shard.ClaimOf(b)))
		c.Revisions, c.Orders, c.Times = append(c.Revisions, b.Revision), append(c.Orders, b.OrderID), append(c.Times, b.TradeTime())
		c.Kinds, c.Statuses = append(c.Kinds, string(b.Kind)), append(c.Statuses, string(b.Status))
		c.Currencies, c.Grosses, c.Fees = append(c.Currencies, string(b.Currency)), append(c.Grosses, b.Gross), append(c.Fees, b.Fee)
		c.Providers, c.Discounts, c.Corrections = append(c.Providers, b.Provider), append(c.Discounts, b.Discount), append(c.Corrections, b.Corrections)
		c.Counterparties, c.CounterpartiesFolded = append(c.Counterparties, b.Counterparty), append(c.CounterpartiesFolded, folded[b.Counterparty])
		c.Descriptions, c.DescriptionsFolded = append(c.Descriptions, b.Description), append(c.DescriptionsFolded, folded[b.Description])
	}
	rows, err := db.New(tx).WriteBills(ctx, columns)
	written = make(billSet, len(rows))
	for _, row := range rows {
		written[billing.Key(row)] = bills[billing.Key(row)]
	}
	return written, err
}
