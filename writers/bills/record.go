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
	"github.com/refract/refract/internal/fault"
	"github.com/refract/refract/writers/bills/db"
	"github.com/refract/refract/writers/txn"
)

type billSet = map[billing.Key]billing.Bill

// record writes the bills of one database. Most trades are new, so it first
// inserts them all, which locks those that are not; only these are read and compared.
func (w batch) record(ctx context.Context, tx *txn.Tx, bills []billing.Bill) ([]Result, error) {
	// Of a key's deliveries, the stable sort and Compact keep the first.
	firsts := inKeyOrder(lo.ToSlicePtr(bills))
	firsts = slices.CompactFunc(firsts, func(a, b *billing.Bill) bool { return a.Key == b.Key })
	inserted, others, err := w.write(ctx, tx, firsts, false)
	if err != nil {
		return nil, err
	}
	recorded, err := shard.ReadBills(ctx, tx.Conn, xslices.Map(others, w.shardOf), xslices.Map(others, (*billing.Bill).Identity))
	if err != nil {
		return nil, err
	}
	before := lo.KeyBy(recorded, billing.Bill.Identity)
	decided := w.decide(bills, maps.Clone(before))
	if err := w.checkMoves(ctx, tx, before, decided.replacements); err != nil {
		return nil, err
	}
	replaced, _, err := w.write(ctx, tx, inKeyOrder(lo.ToSlicePtr(lo.Values(decided.replacements))), true)
	if err != nil {
		return nil, err
	}
	inserted = slices.DeleteFunc(inserted, func(b *billing.Bill) bool { return lo.HasKey(decided.replacements, b.Key) })
	return decided.results, cmp.Or(w.keep(ctx, tx, decided.kept), w.follow(ctx, tx, before, append(inserted, replaced...)))
}

// checkMoves fails if a replacement could leave a bill in two shards.
func (w batch) checkMoves(ctx context.Context, tx *txn.Tx, before, replacements billSet) error {
	var returning []billing.Bill
	var moving []billing.MerchantID
	for key, bill := range replacements {
		old, existed := before[key]
		if old.IsWithdrawn() {
			returning = append(returning, bill)
		}
		if existed && bill.TradeTime().Month() != old.TradeTime().Month() {
			moving = append(moving, key.MerchantID)
		}
	}
	if len(moving) > 0 {
		// A promotion copies each bill to the shard of its month.
		if isPromoting, err := db.New(tx).IsBeingPromoted(ctx, lo.Uniq(moving)); isPromoting || err != nil {
			return cmp.Or(err, fault.Unavailable("moving a bill to another month", errors.New("its merchant is being promoted")))
		}
	}
	return w.requireClaims(ctx, returning)
}

// follow brings the rollups up to date with some written bills, and tells the outbox of them.
func (w batch) follow(ctx context.Context, tx *txn.Tx, before billSet, written []*billing.Bill) error {
	rollups, changedAt := billing.Rollups{}, time.Now()
	tx.Emit(event.Bills.Record(event.BillsRecorded, xslices.Map(written, func(b *billing.Bill) event.Change {
		rollups.Count(*b, w.zones[b.MerchantID], 1)
		change := event.Change{Key: b.Key, Revision: b.Revision, Times: []time.Time{b.TradeTime()}, Payouts: [2]string{b.PayoutID}}
		if old, existed := before[b.Key]; existed {
			rollups.Count(old, w.zones[b.MerchantID], -1)
			change.Times, change.Payouts[1] = append(change.Times, old.TradeTime()), old.PayoutID
		}
		return change
	}))...)
	// This goes with the commit, so that a merchant's other writers wait for its rows no longer than that.
	return addToRollups(ctx, tx.Deferred(), w.routes, rollups, changedAt)
}

func inKeyOrder(bills []*billing.Bill) []*billing.Bill {
	slices.SortStableFunc(bills, func(a, b *billing.Bill) int { return a.Compare(b.Key) })
	return bills
}

// decision is what some deliveries come to.
type decision struct {
	results      []Result
	replacements billSet
	// kept are the versions that are replaced, and the deliveries that would count if the import that stands in their way were undone.
	kept []billing.Bill
}

// decide keeps current up to date.
func (w batch) decide(bills []billing.Bill, current billSet) decision {
	d := decision{results: make([]Result, len(bills)), replacements: billSet{}}
	for i, bill := range bills {
		d.results[i] = Result{Outcome: Applied, BillID: new(bill.GlobalID())}
		recorded, known := current[bill.Key]
		if !known {
			current[bill.Key] = bill
			continue
		}
		// Only a whole bill can go to another shard, and not the time alone.
		canMove := w.shardOf(&bill) == w.shardOf(&recorded) || bill.Revision >= recorded.Revision
		switch merged, err := bill.Over(recorded, w.Correcting && canMove); {
		case err != nil:
			d.results[i].Outcome, d.results[i].Message = Rejected, new(err.Error())
		case merged != recorded:
			if current[bill.Key], d.replacements[bill.Key] = merged, merged; !recorded.IsWithdrawn() {
				d.kept = append(d.kept, recorded)
			}
			// What it has taken from the recorded bill may be an import's, and must then go with that.
			if bill.Corrections = merged.Corrections; bill != merged && !w.Correcting {
				d.kept = append(d.kept, bill)
			}
		default:
			if d.results[i].Outcome, bill.Corrections = StaleIgnored, recorded.Corrections; recorded.ImportID != 0 && recorded.ImportID != bill.ImportID {
				d.kept = append(d.kept, bill)
			}
		}
	}
	return d
}

// write takes the bills in key order, so that overlapping batches cannot deadlock.
func (w batch) write(ctx context.Context, tx *txn.Tx, bills []*billing.Bill, overwrite bool) (written, others []*billing.Bill, err error) {
	if len(bills) == 0 {
		return nil, nil, nil
	}
	n := len(bills)
	texts, amounts, numbers := func() []string { return make([]string, n) }, func() []int64 { return make([]int64, n) }, func() []int { return make([]int, n) }
	c := db.WriteBillsParams{
		Overwrite: overwrite, Shards: xslices.Map(bills, w.shardOf), Revisions: numbers(), Corrections: numbers(), Times: make([]time.Time, n),
		Grosses: amounts(), Fees: amounts(), Discounts: amounts(), Orders: texts(), Kinds: texts(), Statuses: texts(), Currencies: texts(), Providers: texts(),
		Counterparties: texts(), CounterpartiesFolded: texts(), Descriptions: texts(), DescriptionsFolded: texts(),
		Payouts: texts(), Payments: texts(), Availables: make([]time.Time, n), Imports: amounts(),
	}
	c.Merchants, c.Trades = shard.Columns(bills)
	for i, b := range bills {
		c.Revisions[i], c.Corrections[i], c.Times[i], c.Grosses[i], c.Fees[i], c.Discounts[i] = b.Revision, b.Corrections, b.TradeTime(), b.Gross, b.Fee, b.Discount
		c.Payouts[i], c.Payments[i], c.Availables[i], c.Imports[i] = b.PayoutID, b.PaymentID, time.UnixMilli(b.AvailableMillis), b.ImportID
		c.Orders[i], c.Kinds[i], c.Statuses[i], c.Currencies[i], c.Providers[i] = b.OrderID, string(b.Kind), string(b.Status), string(b.Currency), b.Provider
		c.Counterparties[i], c.CounterpartiesFolded[i], c.Descriptions[i], c.DescriptionsFolded[i] = b.Counterparty, w.folded[b.Counterparty], b.Description, w.folded[b.Description]
	}
	rows, err := db.New(tx).WriteBills(ctx, c)
	if len(rows) == n {
		return bills, nil, err
	}
	keys := lo.Keyify(rows)
	written, others = lo.FilterReject(bills, func(b *billing.Bill, _ int) bool { return lo.HasKey(keys, db.WriteBillsRow(b.Key)) })
	return written, others, err
}
