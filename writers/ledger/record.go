package ledger

import (
	"context"
	"maps"
	"slices"

	"github.com/refract/refract/internal/billing"
	"github.com/refract/refract/internal/each"
	"github.com/refract/refract/internal/event"
	"github.com/refract/refract/internal/ident"
	"github.com/refract/refract/internal/shard"
	"github.com/refract/refract/internal/text"
	"github.com/refract/refract/writers/ledger/db"
	"github.com/refract/refract/writers/txn"
)

type billSet = map[billing.Key]billing.Bill

// record writes the deliveries of one database. Most trades are new, so it first
// inserts them all, which locks those that are not; only these are read and compared.
func record(ctx context.Context, tx *txn.Tx, deliveries []delivery) error {
	first := billSet{}
	for _, d := range slices.Backward(deliveries) {
		first[d.Key] = d.Bill
	}
	inserted, err := write(ctx, tx, first, false)
	if err != nil {
		return err
	}
	var known []billing.Key
	for key := range first {
		if _, isNew := inserted[key]; !isNew {
			known = append(known, key)
		}
	}
	recorded, err := shard.ReadFrom(ctx, tx.Conn, known)
	if err != nil {
		return err
	}
	replaced, err := write(ctx, tx, judge(deliveries, each.By(recorded, func(b billing.Bill) billing.Key { return b.Key })), true)
	maps.Copy(inserted, replaced)
	announce(tx, inserted)
	return err
}

// judge gives each delivery its result, and returns the bills that replace another.
func judge(deliveries []delivery, current billSet) billSet {
	replacements := billSet{}
	for _, d := range deliveries {
		*d.result = Result{Outcome: Applied, BillID: new(d.GlobalID())}
		recorded, known := current[d.Key]
		if !known {
			current[d.Key] = d.Bill
			continue
		}
		switch replaces, err := d.Replaces(recorded); {
		case err != nil:
			d.result.Outcome, d.result.Message = Rejected, new(err.Error())
		case replaces:
			current[d.Key], replacements[d.Key] = d.Bill, d.Bill
		default:
			d.result.Outcome = StaleIgnored
		}
	}
	return replacements
}

// write takes its row locks in key order, so that overlapping batches cannot deadlock.
func write(ctx context.Context, tx *txn.Tx, bills billSet, overwrite bool) (written billSet, err error) {
	if len(bills) == 0 {
		return nil, nil
	}
	keys := slices.SortedFunc(maps.Keys(bills), billing.Key.Compare)
	columns := db.WriteBillsParams{Overwrite: overwrite}
	columns.Shards, columns.Merchants, columns.Trades = shard.Columns(keys)
	for _, key := range keys {
		b, c := bills[key], &columns
		c.Revisions, c.Orders, c.Times = append(c.Revisions, b.Revision), append(c.Orders, b.OrderID), append(c.Times, b.TradeTime())
		c.Kinds, c.Statuses = append(c.Kinds, string(b.Kind)), append(c.Statuses, string(b.Status))
		c.Currencies, c.Grosses, c.Fees = append(c.Currencies, string(b.Currency)), append(c.Grosses, b.Gross), append(c.Fees, b.Fee)
		c.Counterparties, c.CounterpartiesFolded = append(c.Counterparties, b.Counterparty), append(c.CounterpartiesFolded, text.Fold(b.Counterparty))
		c.Descriptions, c.DescriptionsFolded = append(c.Descriptions, b.Description), append(c.DescriptionsFolded, text.Fold(b.Description))
	}
	rows, err := db.New(tx).WriteBills(ctx, columns)
	written = make(billSet, len(rows))
	for _, row := range rows {
		written[billing.Key(row)] = bills[billing.Key(row)]
	}
	return written, err
}

// announce emits one event for each merchant, not for each bill.
func announce(tx *txn.Tx, written billSet) {
	byMerchant := map[billing.MerchantID][]event.Trade{}
	for _, bill := range written {
		byMerchant[bill.MerchantID] = append(byMerchant[bill.MerchantID], event.Trade{ID: bill.TradeID, Revision: bill.Revision})
	}
	for merchant, trades := range byMerchant {
		tx.Emit(event.Bills.New(event.BillsRecorded, ident.Merchant.Format(merchant), 0).With(event.Trades{Trades: trades}))
	}
}
