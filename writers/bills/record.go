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
	// Of a key's deliveries, the stable sort and Compact keep the first.
	firsts := inKeyOrder(lo.ToSlicePtr(bills))
	firsts = slices.CompactFunc(firsts, func(a, b *billing.Bill) bool { return a.Key == b.Key })
	written, others, err := write(ctx, tx, routes, firsts, folded, false)
	if err != nil {
		return nil, err
	}
	recorded, err := shard.ReadBills(ctx, tx.Conn, xslices.Map(others, shardIn(routes)), xslices.Map(others, (*billing.Bill).Identity))
	if err != nil {
		return nil, err
	}
	before := lo.KeyBy(recorded, billing.Bill.Identity)
	results, replacements := w.decide(routes, bills, maps.Clone(before))
	replaced, _, err := write(ctx, tx, routes, inKeyOrder(lo.ToSlicePtr(lo.Values(replacements))), folded, true)
	written = slices.DeleteFunc(written, func(b *billing.Bill) bool { return lo.HasKey(replacements, b.Key) })
	tx.Emit(event.Bills.Record(event.BillsRecorded, xslices.Map(append(written, replaced...), func(b *billing.Bill) event.Change {
		times := []time.Time{b.TradeTime()}
		if old, existed := before[b.Key]; existed {
			times = append(times, old.TradeTime())
		}
		return event.Change{Key: b.Key, Revision: b.Revision, Times: times}
	}))...)
	return results, err
}

func inKeyOrder(bills []*billing.Bill) []*billing.Bill {
	slices.SortStableFunc(bills, func(a, b *billing.Bill) int { return a.Compare(b.Key) })
	return bills
}

func shardIn(routes *shard.Routes) func(*billing.Bill) int {
	return func(b *billing.Bill) int { return routes.Of(b.MerchantID).OfBill(b.TradeMillis) }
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

// write takes the bills in key order, so that overlapping batches cannot deadlock.
func write(ctx context.Context, tx *txn.Tx, routes *shard.Routes, bills []*billing.Bill, folded foldings, overwrite bool) (written, others []*billing.Bill, err error) {
	if len(bills) == 0 {
		return nil, nil, nil
	}
	n := len(bills)
	texts, amounts, numbers := func() []string { return make([]string, n) }, func() []int64 { return make([]int64, n) }, func() []int { return make([]int, n) }
	c := db.WriteBillsParams{
		Overwrite: overwrite, Shards: xslices.Map(bills, shardIn(routes)), Revisions: numbers(), Corrections: numbers(), Times: make([]time.Time, n),
		Grosses: amounts(), Fees: amounts(), Discounts: amounts(), Orders: texts(), Kinds: texts(), Statuses: texts(), Currencies: texts(), Providers: texts(),
		Counterparties: texts(), CounterpartiesFolded: texts(), Descriptions: texts(), DescriptionsFolded: texts(),
	}
	c.Merchants, c.Trades = shard.Columns(bills)
	for i, b := range bills {
		c.Revisions[i], c.Corrections[i], c.Times[i], c.Grosses[i], c.Fees[i], c.Discounts[i] = b.Revision, b.Corrections, b.TradeTime(), b.Gross, b.Fee, b.Discount
		c.Orders[i], c.Kinds[i], c.Statuses[i], c.Currencies[i], c.Providers[i] = b.OrderID, string(b.Kind), string(b.Status), string(b.Currency), b.Provider
		c.Counterparties[i], c.CounterpartiesFolded[i], c.Descriptions[i], c.DescriptionsFolded[i] = b.Counterparty, folded[b.Counterparty], b.Description, folded[b.Description]
	}
	rows, err := db.New(tx).WriteBills(ctx, c)
	if len(rows) == n {
		return bills, nil, err
	}
	keys := lo.Keyify(rows)
	written, others = lo.FilterReject(bills, func(b *billing.Bill, _ int) bool { return lo.HasKey(keys, db.WriteBillsRow(b.Key)) })
	return written, others, err
}
