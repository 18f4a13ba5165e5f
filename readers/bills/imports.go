package bills

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"time"

	"github.com/bradenaw/juniper/xslices"
	"github.com/samber/lo"

	"github.com/refract/refract/internal/billing"
	"github.com/refract/refract/internal/billing/importing"
	"github.com/refract/refract/internal/fault"
	"github.com/refract/refract/internal/ident"
	"github.com/refract/refract/internal/load"
	"github.com/refract/refract/internal/page"
	"github.com/refract/refract/internal/social"
	"github.com/refract/refract/internal/text"
	"github.com/refract/refract/readers/bills/db"
)

// StatementImport is an import as an owner or a finance member sees it.
type StatementImport struct {
	Row      db.StatementImport
	Merchant *Merchant
	importing.Request
	importing.Report
}

func (i *StatementImport) GlobalID() string         { return ident.Import.Format(i.Row.ID) }
func (i *StatementImport) Status() social.JobStatus { return i.Row.Status }
func (i *StatementImport) FileNames() []string      { return xslices.Map(i.Row.FileNames, text.ShownName) }
func (i *StatementImport) CreatedAt() time.Time     { return i.Row.CreatedAt }
func (i *StatementImport) FinishedAt() *time.Time   { return i.Row.FinishedAt }
func (i *StatementImport) UndoneAt() *time.Time     { return i.Row.UndoneAt }
func (i *StatementImport) ShownProblems() []string {
	return xslices.Map(slices.Concat(i.Problems, i.Remarks), importing.ForAPI)
}
func (i *StatementImport) ShownNotes() []string { return xslices.Map(i.Notes, importing.ForAPI) }

// Stage is nil unless it is running.
func (i *StatementImport) Stage() *importing.Progress {
	if i.Row.Status != social.Running {
		return nil
	}
	return new(cmp.Or(i.Progress, importing.Progress{Stage: "waiting"}))
}

func (i *StatementImport) Figures() []ImportTotal {
	return xslices.Map(i.Totals, func(t importing.Total) ImportTotal {
		in := func(amount billing.Decimal) billing.Money { return billing.Money{Amount: amount, Currency: t.Currency} }
		return ImportTotal{in(t.Gross), in(t.Discount), in(t.Fee), in(t.Net)}
	})
}

type ImportTotal struct{ Gross, Discount, Fee, Net billing.Money }

// Imports reads imports.
type Imports struct {
	merchants *Merchants
	// ByID loads nil unless the viewer keeps the books of its merchant.
	ByID *load.Loader[int64, *StatementImport]
}

func NewImports(merchants *Merchants) *Imports {
	i := &Imports{merchants: merchants}
	i.ByID = load.New(i.read)
	return i
}

func (i *Imports) read(ctx context.Context, ids []int64) (map[int64]*StatementImport, error) {
	rows, err := i.merchants.queries.Imports(ctx, ids)
	if err != nil {
		return nil, err
	}
	merchants, err := i.merchants.memberships(ctx, xslices.Map(rows, func(row db.StatementImport) int64 { return row.MerchantID }))
	found := map[int64]*StatementImport{}
	for _, row := range rows {
		if merchant := merchants[row.MerchantID]; err == nil && merchant != nil && merchant.ViewerRole.KeepsBooks() {
			one := &StatementImport{Row: row, Merchant: merchant}
			found[row.ID], err = one, cmp.Or(json.Unmarshal(row.Request, &one.Request), json.Unmarshal(row.Report, &one.Report))
		}
	}
	return found, err
}

// List returns a page of a merchant's imports, the latest first.
func (i *Imports) List(ctx context.Context, merchant *Merchant, request page.Request) (*page.Of[*StatementImport], error) {
	if !merchant.ViewerRole.KeepsBooks() {
		return nil, fault.Forbidden("only owners and finance members can see imports")
	}
	return page.ListOf[page.Position, *StatementImport]{
		Scope: i.merchants.cursors.Scope("imports", merchant.viewer, merchant.ID),
		Fetch: func(ctx context.Context, after *page.Position, limit int) ([]page.Position, error) {
			from := lo.FromPtrOr(after, page.Top)
			rows, err := i.merchants.queries.ImportsBefore(ctx, db.ImportsBeforeParams{MerchantID: merchant.ID, CreatedAt: from.Time(), ID: from.ID, Most: limit})
			return xslices.Map(rows, func(row db.ImportsBeforeRow) page.Position { return page.At(row.CreatedAt, row.ID) }), err
		},
		Admit: func(ctx context.Context, positions []page.Position) ([]page.On[*StatementImport], error) {
			found, err := i.read(ctx, page.IDs(positions))
			return xslices.Map(positions, func(at page.Position) page.On[*StatementImport] { return present(found[at.ID]) }), err
		},
	}.Fill(ctx, request)
}
