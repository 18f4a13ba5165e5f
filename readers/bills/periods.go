package bills

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	"github.com/bradenaw/juniper/xslices"
	"github.com/samber/lo"

	"github.com/refract/refract/internal/billing"
	"github.com/refract/refract/internal/load"
	"github.com/refract/refract/internal/page"
	"github.com/refract/refract/internal/social"
	"github.com/refract/refract/readers/bills/db"
)

// Period is the verdict on some of a merchant's days. For closed days, it is the one that they were closed with.
type Period struct {
	Merchant *Merchant
	billing.Days
	billing.Verdict
	ClosedAt *time.Time
	// CloserID is 0 unless it is closed, by someone who still has an account.
	CloserID social.UserID
}

// Periods reads periods.
type Periods struct {
	Judge
	Merchants *Merchants
	Bills     *Bills
}

// Of returns the closed period of exactly these days, or else the verdict on them now.
func (p Periods) Of(ctx context.Context, merchant *Merchant, days billing.Days) (*Period, error) {
	if err := days.Check(); err != nil {
		return nil, err
	}
	rows, err := p.Merchants.queries.ClosedPeriodsBefore(ctx, merchant.ID, days.From.AddDate(0, 0, 1), 1)
	switch {
	case err != nil:
		return nil, err
	case len(rows) > 0 && rows[0].FirstDay.Equal(days.From.Time) && rows[0].LastDay.Equal(days.To.Time):
		return closedPeriod(merchant, rows[0])
	}
	return p.now(ctx, merchant, days)
}

func (p Periods) now(ctx context.Context, merchant *Merchant, days billing.Days) (*Period, error) {
	zone, err := merchant.Zone()
	if err != nil {
		return nil, err
	}
	verdict, err := p.Verdict(ctx, merchant.ID, zone, days)
	return &Period{Merchant: merchant, Days: days, Verdict: verdict}, err
}

func closedPeriod(merchant *Merchant, row db.ClosedPeriod) (*Period, error) {
	period := &Period{Merchant: merchant, ClosedAt: &row.ClosedAt, CloserID: lo.FromPtr(row.ClosedBy)}
	period.From.Time, period.To.Time = row.FirstDay.UTC(), row.LastDay.UTC()
	return period, json.Unmarshal(row.Verdict, &period.Verdict)
}

// Current is the verdict on a period's days now.
func (p Periods) Current(ctx context.Context, period *Period) (*Period, error) {
	if period.ClosedAt == nil {
		return period, nil
	}
	return load.Once(ctx, period, func() (*Period, error) { return p.now(ctx, period.Merchant, period.Days) })
}

// Adjustments are what has changed in a period's totals since it was closed.
func (p Periods) Adjustments(ctx context.Context, period *Period) ([]billing.PeriodTotal, error) {
	current, err := p.Current(ctx, period)
	if err != nil {
		return nil, err
	}
	return current.Since(period.Verdict), nil
}

// AdjustedBills lists the bills of a closed period that were recorded or changed after the close. It is nil for another period.
func (p Periods) AdjustedBills(ctx context.Context, period *Period, request page.Request) (*BillConnection, error) {
	zone, err := period.Merchant.Zone()
	if err != nil || period.ClosedAt == nil {
		return nil, err
	}
	_, bounds, _ := billing.Periods(period.From, period.To, billing.Day, zone) // they were checked at the close
	sums, err := summarize(ctx, p.Shards, period.Merchant.ID, bounds)
	if err != nil {
		return nil, err
	}
	span := period.Span(zone)
	changed := billing.Span{From: span.From, To: span.From}
	if days := lo.FilterMap(sums.Rows, func(row db.SummarizeRow, _ int) (int, bool) { return row.Period, row.ChangedAt.After(*period.ClosedAt) }); len(days) > 0 {
		changed = billing.Span{From: bounds[slices.Min(days)-1], To: bounds[slices.Max(days)]}
	}
	return p.Bills.list(ctx, period.Merchant, billing.Query{
		MerchantID: period.Merchant.ID, Filter: billing.During(span.From.UnixMilli(), span.To.UnixMilli()), Order: billing.TradeTimeDesc,
		RecordedAfter: period.ClosedAt.UTC(), Within: changed,
	}, request)
}

// Closed returns a page of a merchant's closed periods, the latest first.
func (p Periods) Closed(ctx context.Context, merchant *Merchant, request page.Request) (*page.Of[*Period], error) {
	type candidate struct {
		FirstDay time.Time
		row      db.ClosedPeriod
	}
	return page.ListOf[candidate, *Period]{
		Scope: p.Merchants.cursors.Scope("closed periods", merchant.viewer, merchant.ID),
		Fetch: func(ctx context.Context, after *candidate, limit int) ([]candidate, error) {
			rows, err := p.Merchants.queries.ClosedPeriodsBefore(ctx, merchant.ID, lo.FromPtrOr(after, candidate{FirstDay: page.Top.Time()}).FirstDay, limit)
			return xslices.Map(rows, func(row db.ClosedPeriod) candidate { return candidate{row.FirstDay, row} }), err
		},
		Admit: func(_ context.Context, candidates []candidate) ([]page.On[*Period], error) {
			return lo.MapErr(candidates, func(c candidate, _ int) (page.On[*Period], error) {
				period, err := closedPeriod(merchant, c.row)
				return present(period), err
			})
		},
	}.Fill(ctx, request)
}
