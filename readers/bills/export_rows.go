package bills

import (
	"cmp"
	"context"
	"iter"
	"slices"
	"time"

	"github.com/bradenaw/juniper/xslices"
	"github.com/samber/lo"

	"github.com/refract/refract/internal/billing"
	"github.com/refract/refract/internal/billing/statement"
)

// batches yields an export's rows, and at least once.
type batches = iter.Seq2[[][]statement.Cell, error]

func (e Exports) billRows(ctx context.Context, g grant, zone *time.Location) batches {
	return func(yield func([][]statement.Cell, error) bool) {
		filter, err := g.Filter.Parse()
		if err != nil {
			yield(nil, err)
			return
		}
		// Filtering here, not in SQL, keeps each statement to one batch of rows.
		for bills, err := range e.Shards.Walk(ctx, g.Merchant, filter.FromMillis, filter.ToMillis) {
			bills = lo.Filter(bills, func(b billing.Bill, _ int) bool { return filter.Matches(b) })
			if !yield(xslices.Map(bills, func(b billing.Bill) []statement.Cell { return statement.BillRow(b, zone) }), err) {
				return
			}
		}
	}
}

var discrepancyColumns = []string{
	"trade_id", "kind", "status", "provider", "trade_time",
	"bill_kind", "bill_status", "bill_currency", "bill_gross", "bill_discount", "bill_fee",
	"trade_kind", "trade_status", "trade_currency", "trade_gross", "trade_discount", "trade_fee",
	"detected_at", "resolved_at", "note", "id",
}

func (e Exports) discrepancyRows(ctx context.Context, q billing.DiscrepancyQuery, zone *time.Location) batches {
	const size = 2000
	return func(yield func([][]statement.Cell, error) bool) {
		for after := (*discrepancyCandidate)(nil); ; {
			found, err := findDiscrepancies(ctx, e.Shards, q, after, size)
			keys := lo.Uniq(xslices.Map(found, func(c discrepancyCandidate) billing.Key { return c.node.Key }))
			bills, billsErr := e.Shards.Bills(ctx, keys)
			trades, tradesErr := e.Shards.Trades(ctx, keys)
			billOf, tradeOf := lo.KeyBy(bills.Rows, billing.Bill.Identity), lo.KeyBy(trades, billing.Trade.Identity)
			if !yield(xslices.Map(found, func(c discrepancyCandidate) []statement.Cell {
				d := c.node
				return slices.Concat(
					[]statement.Cell{statement.Text(d.TradeID), statement.Text(d.Kind), statement.Text(d.Status), statement.Text(lo.FromPtr(d.Provider)), statement.Time(&d.TradeTime, zone)},
					sideCells(billOf[d.Key].AsTrade(billing.Stated{Kind: true, Discount: true, Fee: true})), sideCells(tradeOf[d.Key]),
					[]statement.Cell{statement.Time(&d.DetectedAt, zone), statement.Time(d.ResolvedAt, zone), statement.Text(lo.FromPtr(d.Note)), statement.Text(d.GlobalID())})
			}), cmp.Or(err, billsErr, tradesErr)) || len(found) < size {
				return
			}
			after = &found[size-1]
		}
	}
}

// sideCells are empty for a side that is missing, and for what it does not state.
func sideCells(side billing.Trade) []statement.Cell {
	if side.Status == "" || side.Status == billing.Withdrawn {
		return make([]statement.Cell, 6)
	}
	amount := func(isStated bool, minor int64) statement.Cell {
		return lo.Ternary(isStated, statement.Amount(side.Currency.Money(minor)), statement.Cell{})
	}
	return []statement.Cell{
		statement.Text(side.Kind), statement.Text(side.Status), statement.Text(side.Currency),
		amount(true, side.Gross), amount(side.Stated.Discount, side.Discount), amount(side.Stated.Fee, side.Fee),
	}
}
