package resolvers

import (
	"context"

	"github.com/samber/lo"

	"github.com/refract/refract/graph"
	"github.com/refract/refract/internal/billing"
	"github.com/refract/refract/internal/billing/statement"
	"github.com/refract/refract/internal/ident"
	"github.com/refract/refract/internal/social"
	"github.com/refract/refract/readers/archive"
)

type exportsKey struct{}

// WithExportsAt sets the base URL of this caller's export links.
func WithExportsAt(ctx context.Context, address string) context.Context {
	return context.WithValue(ctx, exportsKey{}, address)
}

func (r mutation) CreateBillExport(ctx context.Context, merchantID string, filter *billing.FilterInput, format *statement.ExportFormat) (*graph.BillExportPayload, error) {
	token, expiresAt, err := r.read.Exports.Link(ctx, ident.Merchant.Parse(merchantID), filter, lo.FromPtr(format))
	return &graph.BillExportPayload{URL: ctx.Value(exportsKey{}).(string) + token, ExpiresAt: expiresAt}, err
}

// AccountExports follows the base URL in the link to a person's own data.
const AccountExports = "account/"

type exportJob struct{ *Schema }

func (r *Schema) ExportJob() graph.ExportJobResolver { return exportJob{r} }

func (r query) AccountExport(ctx context.Context) (*archive.ExportJob, error) {
	return r.read.Archives.Mine(ctx)
}

func (r mutation) CreateAccountExport(ctx context.Context) (*archive.ExportJob, error) {
	id, err := r.write.People.Export(ctx)
	if err != nil {
		return nil, err
	}
	export, err := r.read.Archives.ByID(ctx, id)
	return export, stillThere(export, err, "export")
}

func (r exportJob) URL(ctx context.Context, export *archive.ExportJob) (*string, error) {
	if export.Status != social.Done {
		return nil, nil
	}
	return new(ctx.Value(exportsKey{}).(string) + AccountExports + r.read.Archives.Link(export)), nil
}
