package bills

import (
	"cmp"
	"context"
	"math/big"
	"slices"

	"github.com/refract/refract/internal/billing"
	"github.com/refract/refract/internal/each"
	"github.com/refract/refract/internal/shard"
	"github.com/refract/refract/readers/bills/db"
)

type BillSummary struct {
	Rows    []BillSummaryRow
	Partial bool
}

// BillSummaryRow totals one period, currency and kind.
type BillSummaryRow struct {
	Date            billing.Date
	Kind            billing.Kind
	Count           int
	Gross, Fee, Net billing.Money
}

// Summary totals a merchant's succeeded bills in its own days. It asks the shards:
// the index lags, and adds in floating point.
func (b *Bills) Summary(ctx context.Context, merchant *Merchant, from, to billing.Date, interval billing.Interval) (*BillSummary, error) {
	zone, err := merchant.Zone()
	if err != nil {
		return nil, err
	}
	dates, bounds, err := billing.Periods(from, to, interval, zone)
	if err != nil {
		return nil, err
	}
	database, err := b.shards.Database(ctx, shard.Of(merchant.ID))
	if err != nil {
		return nil, err
	}
	totals, err := db.New(database).Summarize(ctx, db.SummarizeParams{
		Shard: shard.Of(merchant.ID), MerchantID: merchant.ID, Bounds: bounds, Start: bounds[0], Finish: bounds[len(bounds)-1],
	})
	if err != nil {
		return nil, err
	}
	slices.SortFunc(totals, func(a, b db.SummarizeRow) int {
		return cmp.Or(cmp.Compare(a.Period, b.Period), cmp.Compare(a.Currency, b.Currency),
			cmp.Compare(slices.Index(billing.Kinds, billing.Kind(a.Kind)), slices.Index(billing.Kinds, billing.Kind(b.Kind))))
	})
	return &BillSummary{Rows: each.To(totals, func(total db.SummarizeRow) BillSummaryRow {
		currency := billing.Currency(total.Currency)
		gross, _ := new(big.Int).SetString(total.Gross, 10)
		fee, _ := new(big.Int).SetString(total.Fee, 10)
		return BillSummaryRow{
			Date: dates[total.Period-1], Kind: billing.Kind(total.Kind), Count: total.Count,
			Gross: currency.Total(gross), Fee: currency.Total(fee), Net: currency.Total(new(big.Int).Sub(gross, fee)),
		}
	})}, nil
}
