package bills

import (
	"cmp"
	"context"
	"maps"
	"math/big"
	"slices"

	"github.com/bradenaw/juniper/xslices"
	"github.com/samber/lo"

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
	Date                      billing.Date
	Kind                      billing.Kind
	Count                     int
	Gross, Discount, Fee, Net billing.Money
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
	start, finish := bounds[0], bounds[len(bounds)-1]
	totals, err := shard.Across(ctx, b.shards,
		func(routes *shard.Routes) []int {
			return routes.Of(merchant.ID).OfBills(start.UnixMilli(), finish.UnixMilli())
		},
		func(conn pg.Conn, shards []int) ([]db.SummarizeRow, error) {
			return db.New(conn).Summarize(ctx, db.SummarizeParams{Shards: shards, MerchantID: merchant.ID, Bounds: bounds, Start: start, Finish: finish})
		})
	if err != nil && len(totals.Rows) == 0 {
		return nil, err
	}
	groups := lo.GroupBy(totals.Rows, func(total db.SummarizeRow) rowKey {
		return rowKey{total.Period - 1, billing.Currency(total.Currency), slices.Index(billing.Kinds, billing.Kind(total.Kind))}
	})
	return &BillSummary{Partial: totals.Partial(), Rows: xslices.Map(slices.SortedFunc(maps.Keys(groups), rowKey.compare), func(l rowKey) BillSummaryRow {
		return l.merge(dates[l.period], groups[l])
	})}, nil
}

// rowKey identifies one row of a summary. Several databases can contribute to it, since a merchant's day can straddle two UTC months.
type rowKey struct {
	period   int
	currency billing.Currency
	kind     int
}

func (l rowKey) compare(other rowKey) int {
	return cmp.Or(cmp.Compare(l.period, other.period), cmp.Compare(l.currency, other.currency), cmp.Compare(l.kind, other.kind))
}

func (l rowKey) merge(date billing.Date, shares []db.SummarizeRow) BillSummaryRow {
	count, gross, discount, fee := 0, new(big.Int), new(big.Int), new(big.Int)
	add := func(sum *big.Int, digits string) {
		share, _ := new(big.Int).SetString(digits, 10)
		sum.Add(sum, share)
	}
	for _, share := range shares {
		count += share.Count
		add(gross, share.Gross)
		add(discount, share.Discount)
		add(fee, share.Fee)
	}
	net := new(big.Int).Sub(gross, discount)
	return BillSummaryRow{
		Date: date, Kind: billing.Kinds[l.kind], Count: count,
		Gross: l.currency.Total(gross), Discount: l.currency.Total(discount), Fee: l.currency.Total(fee), Net: l.currency.Total(net.Sub(net, fee)),
	}
}
