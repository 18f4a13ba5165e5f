package resolvers

import (
	"context"

	"github.com/samber/lo"

	"github.com/refract/refract/graph"
	"github.com/refract/refract/internal/billing"
	"github.com/refract/refract/internal/ident"
	"github.com/refract/refract/internal/page"
	"github.com/refract/refract/readers/bills"
)

type merchant struct{ *Schema }

func (r *Schema) Merchant() graph.MerchantResolver { return merchant{r} }

func (r query) Merchant(ctx context.Context, id string) (*bills.Merchant, error) {
	return r.read.Merchants.ByID.Load(ctx, ident.Merchant.Parse(id))
}

func (r query) MyMerchants(ctx context.Context, first *int, after *string) (*page.Of[*bills.Merchant], error) {
	return r.read.Merchants.Mine(ctx, page.NewRequest(first, after))
}

func (r merchant) Members(ctx context.Context, m *bills.Merchant, first *int, after *string) (*page.Of[*bills.MerchantMember], error) {
	return r.read.Merchants.Members(ctx, m, page.NewRequest(first, after))
}

func (r mutation) CreateMerchant(ctx context.Context, in graph.CreateMerchantInput, key *string) (*graph.MerchantPayload, error) {
	id, err := r.write.Merchants.Create(ctx, billing.Merchant{Name: in.Name, TimeZone: lo.FromPtrOr(in.TimeZone, "UTC")}, key)
	return r.merchantPayload(ctx, id, err)
}

func (r mutation) SetMerchantMember(ctx context.Context, merchantID, userID string, role billing.Role) (*graph.MerchantPayload, error) {
	id := ident.Merchant.Parse(merchantID)
	return r.merchantPayload(ctx, id, r.write.Merchants.SetMember(ctx, id, ident.User.Parse(userID), role))
}

func (r mutation) RemoveMerchantMember(ctx context.Context, merchantID, userID string) (*graph.MerchantPayload, error) {
	id := ident.Merchant.Parse(merchantID)
	return r.merchantPayload(ctx, id, r.write.Merchants.RemoveMember(ctx, id, ident.User.Parse(userID)))
}

func (r mutation) merchantPayload(ctx context.Context, id billing.MerchantID, err error) (*graph.MerchantPayload, error) {
	if err != nil {
		return nil, err
	}
	merchant, err := r.read.Merchants.ByID.Load(ctx, id)
	return &graph.MerchantPayload{Merchant: merchant}, err
}
