package resolvers

import (
	"context"

	"github.com/refract/refract/graph"
	"github.com/refract/refract/internal/billing"
	"github.com/refract/refract/internal/ident"
)

type exportsKey struct{}

// WithExportsAt sets the base URL of this caller's export links.
func WithExportsAt(ctx context.Context, address string) context.Context {
	return context.WithValue(ctx, exportsKey{}, address)
}

func (r mutation) CreateBillExport(ctx context.Context, merchantID string, filter *billing.FilterInput) (*graph.BillExportPayload, error) {
	token, expiresAt, err := r.read.Exports.Link(ctx, ident.Merchant.Parse(merchantID), filter)
	return &graph.BillExportPayload{URL: ctx.Value(exportsKey{}).(string) + token, ExpiresAt: expiresAt}, err
}
