package bills

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/bradenaw/juniper/xslices"

	"github.com/refract/refract/internal/billing"
	"github.com/refract/refract/internal/billing/shard"
	"github.com/refract/refract/internal/store/pg"
	"github.com/refract/refract/readers/bills/db"
)

type BillSummary struct {
	Rows    []BillSummaryRow
	Partial bool
}

// BillSummaryRow totals one period, currency and kind.
type BillSummaryRow struct {
	Date billing.Date
	Kind billing.Kind
	billing.Figures
}

// Summary totals a merchant's succeeded bills in its own days. It reads the rollups, so its cost does not grow with the bills.
func (b *Bills) Summary(ctx context.Context, merchant *Merchant, from, to billing.Date, interval billing.Interval) (*BillSummary, error) {
	zone, err := merchant.Zone()
	if err != nil {
		return nil, err
	}
	dates, bounds, err := billing.Periods(from, to, interval, zone)
	if err != nil {
		return nil, err
	}
	found, err := summarize(ctx, b.shards, merchant.ID, bounds)
	tally := billing.Tally[rowKey]{}
	for _, row := range found.Rows {
		if row.Count != 0 {
			tally.Add(rowKey{row.Period - 1, billing.Category{Currency: billing.Currency(row.Currency), Kind: billing.Kind(row.Kind)}}, totalsOf(row), 1)
		}
	}
	if err != nil && len(tally) == 0 {
		return nil, err
	}
	return &BillSummary{Partial: found.Partial(), Rows: xslices.Map(slices.SortedFunc(maps.Keys(tally), rowKey.compare), func(key rowKey) BillSummaryRow {
		return BillSummaryRow{dates[key.period], key.Kind, tally[key].In(key.Currency)}
	})}, nil
}

// summarize adds up the rollups between each two bounds, which are the starts of days. Periods are numbered from 1.
func summarize(ctx context.Context, shards *shard.Router, merchant billing.MerchantID, bounds []time.Time) (shard.Answer[db.SummarizeRow], error) {
	start, finish := bounds[0], bounds[len(bounds)-1]
	return shard.Across(ctx, shards, func(routes *shard.Routes) []int {
		return routes.Of(merchant).OfBills(start.UnixMilli(), finish.UnixMilli())
	},
		func(conn pg.Conn, shards []int) ([]db.SummarizeRow, error) {
			return db.New(conn).Summarize(ctx, db.SummarizeParams{Shards: shards, MerchantID: merchant, Bounds: bounds, Start: start, Finish: finish})
		})
}

func totalsOf(row db.SummarizeRow) *billing.Totals {
	return shard.TotalsOf(row.Count, row.Gross, row.Discount, row.Fee)
}

// rowKey identifies one row of a summary. Several databases can contribute to it, since a merchant's day can straddle two UTC months.
type rowKey struct {
	period int
	billing.Category
}

func (k rowKey) compare(other rowKey) int {
	return cmp.Or(cmp.Compare(k.period, other.period), k.Compare(other.Category))
}
