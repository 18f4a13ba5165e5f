package resolvers

import (
	"context"

	"github.com/samber/lo"

	"github.com/refract/refract/graph"
	"github.com/refract/refract/internal/billing"
	"github.com/refract/refract/internal/page"
	"github.com/refract/refract/readers/bills"
)

type (
	bill           struct{ *Schema }
	billConnection struct{ *Schema }
)

func (r *Schema) Bill() graph.BillResolver                     { return bill{r} }
func (r *Schema) BillConnection() graph.BillConnectionResolver { return billConnection{r} }

func (r merchant) Bills(
	ctx context.Context, m *bills.Merchant, filter *billing.FilterInput, order *billing.Order, first *int, after *string,
) (*bills.BillConnection, error) {
	return r.read.Bills.List(ctx, m, filter, lo.FromPtrOr(order, billing.TradeTimeDesc), page.NewRequest(first, after))
}

func (r billConnection) TotalCount(ctx context.Context, connection *bills.BillConnection) (*int, error) {
	return r.read.Bills.TotalCount(ctx, connection)
}

func (r billConnection) IndexDelayed(ctx context.Context, connection *bills.BillConnection) (bool, error) {
	return r.read.Bills.IndexDelayed(ctx, connection)
}

func (r merchant) BillSummary(ctx context.Context, m *bills.Merchant, from, to billing.Date, interval *billing.Interval) (*bills.BillSummary, error) {
	return r.read.Bills.Summary(ctx, m, from, to, lo.FromPtrOr(interval, billing.Day))
}

func (r mutation) RecordBills(ctx context.Context, inputs []billing.Input) (*graph.RecordBillsPayload, error) {
	results, err := r.write.Bills.Record(ctx, inputs)
	return &graph.RecordBillsPayload{Results: results}, err
}

func (r bill) Payout(ctx context.Context, b *bills.Bill) (*bills.Payout, error) {
	if b.PayoutID == "" {
		return nil, nil
	}
	return r.read.Bills.Payout.Load(ctx, b.Payout())
}

func (r bill) Payment(ctx context.Context, b *bills.Bill) (*bills.Bill, error) {
	return r.read.Bills.Payment.Load(ctx, b.Bill)
}

func (r bill) EarlierRevisions(ctx context.Context, b *bills.Bill) ([]bills.BillRevision, error) {
	revisions, err := r.read.Bills.Revisions.Load(ctx, b.Bill)
	return lo.FromPtr(revisions), err
}
