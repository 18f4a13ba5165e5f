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
	"github.com/refract/refract/readers/bills"
)

func (r mutation) CreateBillExport(ctx context.Context, merchantID string, filter *billing.FilterInput, format *statement.ExportFormat) (*graph.BillExportPayload, error) {
	return r.export(ctx, merchantID, format, func(*bills.Merchant) (bills.Selection, error) { return bills.Selection{Filter: filter}, nil })
}

func (r mutation) CreateDiscrepancyExport(
	ctx context.Context, merchantID string, status *billing.DiscrepancyStatus, filter *billing.DiscrepancyFilterInput, format *statement.ExportFormat,
) (*graph.BillExportPayload, error) {
	return r.export(ctx, merchantID, format, func(m *bills.Merchant) (bills.Selection, error) {
		query, err := m.Choose(filter, status)
		return bills.Selection{Discrepancies: &query}, err
	})
}

func (r mutation) export(ctx context.Context, merchantID string, format *statement.ExportFormat, choose func(*bills.Merchant) (bills.Selection, error)) (*graph.BillExportPayload, error) {
	made, err := r.read.Exports.Link(ctx, ident.Merchant.Parse(merchantID), lo.FromPtr(format), choose)
	return &graph.BillExportPayload{ID: made.ID, URL: link(ctx, ExportsPath, made.Token), ExpiresAt: made.ExpiresAt}, err
}

func (r merchant) ExportProgress(ctx context.Context, m *bills.Merchant, id string) (*bills.ExportProgress, error) {
	return r.read.Exports.Progress(ctx, m, id), nil
}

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
	return new(link(ctx, AccountExportsPath, r.read.Archives.Link(export))), nil
}
