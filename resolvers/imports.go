package resolvers

import (
	"context"

	"github.com/bradenaw/juniper/xslices"
	"github.com/samber/lo"

	"github.com/refract/refract/graph"
	"github.com/refract/refract/internal/billing/importing"
	"github.com/refract/refract/internal/ident"
	"github.com/refract/refract/internal/page"
	"github.com/refract/refract/readers/bills"
	"github.com/refract/refract/readers/gate"
)

type statementImport struct{ *Schema }

func (r *Schema) StatementImport() graph.StatementImportResolver { return statementImport{r} }

func (r mutation) CreateStatementImport(ctx context.Context, in graph.StatementImportInput, key *string) (*bills.StatementImport, error) {
	id, err := r.write.Importer.Create(ctx, ident.Merchant.Parse(in.MerchantID), xslices.Map(in.UploadIds, ident.Upload.Parse), importing.Request{
		Side: in.Side, DryRun: lo.FromPtr(in.DryRun), Correct: lo.FromPtr(in.Correct), Partial: lo.FromPtr(in.Partial), CompleteFrom: in.CompleteFrom, CompleteTo: in.CompleteTo,
		Format: lo.FromPtr(in.Format), Encoding: lo.FromPtr(in.Encoding), Delimiter: lo.FromPtr(in.Delimiter), TimeZone: lo.FromPtr(in.TimeZone),
		DateOrder: lo.FromPtr(in.DateOrder), Decimal: lo.FromPtr(in.Decimal), TotalRow: lo.FromPtr(in.TotalRow), Provider: lo.FromPtr(in.Provider),
		Sheets: in.Sheets, Columns: in.Columns, IgnoreColumns: in.IgnoreColumns, Signs: in.Signs,
	}, key)
	return r.importPayload(ctx, id, err)
}

func (r mutation) UndoStatementImport(ctx context.Context, id string) (*bills.StatementImport, error) {
	row := ident.Import.Parse(id)
	return r.importPayload(ctx, row, r.write.Importer.Undo(ctx, row))
}

func (r mutation) importPayload(ctx context.Context, id int64, err error) (*bills.StatementImport, error) {
	if err != nil {
		return nil, err
	}
	found, err := r.read.Imports.ByID.Load(ctx, id)
	return found, stillThere(found, err, "import")
}

func (r merchant) StatementImports(ctx context.Context, m *bills.Merchant, first *int, after *string) (*page.Of[*bills.StatementImport], error) {
	return r.read.Imports.List(ctx, m, page.NewRequest(first, after))
}

func (r statementImport) CreatedBy(ctx context.Context, i *bills.StatementImport) (*gate.User, error) {
	return r.read.Merchants.Colleagues.Load(ctx, lo.FromPtr(i.Row.CreatedBy))
}

func (r statementImport) UndoneBy(ctx context.Context, i *bills.StatementImport) (*gate.User, error) {
	return r.read.Merchants.Colleagues.Load(ctx, lo.FromPtr(i.Row.UndoneBy))
}
