package resolvers

import (
	"context"

	"github.com/bradenaw/juniper/xslices"
	"github.com/samber/lo"

	"github.com/refract/refract/graph"
	"github.com/refract/refract/internal/billing"
	"github.com/refract/refract/internal/fault"
	"github.com/refract/refract/internal/ident"
	"github.com/refract/refract/internal/page"
	"github.com/refract/refract/readers/bills"
	"github.com/refract/refract/readers/gate"
)

const windowsInDay = 24

type (
	reconciliation        struct{ *Schema }
	discrepancy           struct{ *Schema }
	discrepancyConnection struct{ *Schema }
)

func (r *Schema) Reconciliation() graph.ReconciliationResolver { return reconciliation{r} }
func (r *Schema) Discrepancy() graph.DiscrepancyResolver       { return discrepancy{r} }

func (r *Schema) DiscrepancyConnection() graph.DiscrepancyConnectionResolver {
	return discrepancyConnection{r}
}

func (r merchant) Reconciliations(ctx context.Context, m *bills.Merchant, first *int, after *string) (*page.Of[*bills.Reconciliation], error) {
	return r.read.Windows.List(ctx, m, page.NewRequest(new(lo.FromPtrOr(first, windowsInDay)), after))
}

func (r merchant) Discrepancies(
	ctx context.Context, m *bills.Merchant, status *billing.DiscrepancyStatus, filter *billing.DiscrepancyFilterInput, first *int, after *string,
) (*bills.DiscrepancyConnection, error) {
	return r.read.Discrepancies.List(ctx, m, 0, filter, status, page.NewRequest(first, after))
}

func (r reconciliation) Discrepancies(
	ctx context.Context, window *bills.Reconciliation, status *billing.DiscrepancyStatus, first *int, after *string,
) (*bills.DiscrepancyConnection, error) {
	return r.read.Discrepancies.List(ctx, window.Merchant, window.Window, nil, status, page.NewRequest(first, after))
}

func (r discrepancy) Reconciliation(ctx context.Context, d *bills.Discrepancy) (*bills.Reconciliation, error) {
	return r.read.Windows.ByID.Load(ctx, d.Window)
}

func (r discrepancy) Bill(ctx context.Context, d *bills.Discrepancy) (*bills.Bill, error) {
	return r.read.Bills.ByKey.Load(ctx, d.Key)
}

func (r discrepancy) Upstream(ctx context.Context, d *bills.Discrepancy) (*bills.UpstreamTrade, error) {
	return r.read.Discrepancies.Upstream.Load(ctx, d.Key)
}

func (r discrepancy) ResolvedBy(ctx context.Context, d *bills.Discrepancy) (*gate.User, error) {
	return r.read.Merchants.Colleagues.Load(ctx, d.ResolverID)
}

func (r mutation) ResolveDiscrepancy(ctx context.Context, id, note string) (*graph.DiscrepancyPayload, error) {
	key := billing.ParseDiscrepancyKey(id)
	if err := r.write.Reconciler.Resolve(ctx, key, note); err != nil {
		return nil, err
	}
	resolved, err := r.read.Discrepancies.ByID.Load(ctx, key)
	return &graph.DiscrepancyPayload{Discrepancy: resolved}, stillThere(resolved, err, "discrepancy")
}

func (r discrepancyConnection) TotalCount(ctx context.Context, connection *bills.DiscrepancyConnection) (int, error) {
	return r.read.Discrepancies.TotalCount(ctx, connection)
}

func (r mutation) ResolveDiscrepancies(
	ctx context.Context, merchantID string, ids []string, filter *billing.DiscrepancyFilterInput, note string,
) (*graph.ResolveDiscrepanciesPayload, error) {
	if (ids == nil) == (filter == nil) {
		return nil, fault.BadInput("ids", "give either ids or a filter")
	}
	m, err := r.read.Merchants.Require(ctx, ident.Merchant.Parse(merchantID))
	if err != nil {
		return nil, err
	}
	open, err := m.Choose(filter, new(billing.Open))
	keys := xslices.Map(ids, billing.ParseDiscrepancyKey)
	if err == nil && filter != nil {
		keys, err = r.read.Discrepancies.Resolvable(ctx, open)
	}
	if err != nil {
		return nil, err
	}
	resolved, err := r.write.Reconciler.ResolveAll(ctx, m.ID, keys, note)
	if err != nil {
		return nil, err
	}
	remaining, err := r.read.Discrepancies.Count(ctx, open)
	return &graph.ResolveDiscrepanciesPayload{ResolvedCount: int(resolved), RemainingCount: remaining}, err
}
