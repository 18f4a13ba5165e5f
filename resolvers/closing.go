package resolvers

import (
	"context"
	"time"

	"github.com/samber/lo"

	"github.com/refract/refract/graph"
	"github.com/refract/refract/internal/billing"
	"github.com/refract/refract/internal/ident"
	"github.com/refract/refract/internal/page"
	"github.com/refract/refract/readers/bills"
	"github.com/refract/refract/readers/gate"
)

type (
	payout struct{ *Schema }
	period struct{ *Schema }
)

func (r *Schema) Payout() graph.PayoutResolver { return payout{r} }
func (r *Schema) Period() graph.PeriodResolver { return period{r} }

func (r merchant) Balances(ctx context.Context, m *bills.Merchant, at *time.Time, provider *string) ([]bills.Balance, error) {
	return r.read.Bills.Balances(ctx, m, lo.FromPtrOr(at, time.Now()), lo.FromPtr(provider))
}

func (r merchant) Payouts(ctx context.Context, m *bills.Merchant, first *int, after *string) (*page.Of[*bills.Payout], error) {
	return r.read.Bills.Payouts(ctx, m, page.NewRequest(first, after))
}

func (r payout) Bills(ctx context.Context, p *bills.Payout, first *int, after *string) (*bills.BillConnection, error) {
	return r.read.Bills.Settled(ctx, p, page.NewRequest(first, after))
}

func (r merchant) Period(ctx context.Context, m *bills.Merchant, from, to billing.Date) (*bills.Period, error) {
	return r.read.Periods.Of(ctx, m, billing.Days{From: from, To: to})
}

func (r merchant) ClosedPeriods(ctx context.Context, m *bills.Merchant, first *int, after *string) (*page.Of[*bills.Period], error) {
	return r.read.Periods.Closed(ctx, m, page.NewRequest(first, after))
}

func (r period) ClosedBy(ctx context.Context, p *bills.Period) (*gate.User, error) {
	return r.read.Merchants.Colleagues.Load(ctx, p.CloserID)
}

func (r period) Current(ctx context.Context, p *bills.Period) (*bills.Period, error) {
	return r.read.Periods.Current(ctx, p)
}

func (r period) Adjustments(ctx context.Context, p *bills.Period) ([]billing.PeriodTotal, error) {
	return r.read.Periods.Adjustments(ctx, p)
}

func (r period) AdjustedBills(ctx context.Context, p *bills.Period, first *int, after *string) (*bills.BillConnection, error) {
	return r.read.Periods.AdjustedBills(ctx, p, page.NewRequest(first, after))
}

func (r mutation) ClosePeriod(ctx context.Context, merchantID string, from, to billing.Date) (*bills.Period, error) {
	id, days := ident.Merchant.Parse(merchantID), billing.Days{From: from, To: to}
	if err := r.write.Merchants.ClosePeriod(ctx, id, days, func(zone *time.Location) (billing.Verdict, error) {
		return r.read.Periods.Verdict(ctx, id, zone, days)
	}); err != nil {
		return nil, err
	}
	m, err := r.read.Merchants.Require(ctx, id)
	if err != nil {
		return nil, err
	}
	return r.read.Periods.Of(ctx, m, days)
}
