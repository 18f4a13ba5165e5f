package bills

import (
	"context"
	"encoding/json"
	"time"

	"github.com/bradenaw/juniper/xslices"
	"github.com/samber/lo"

	"github.com/refract/refract/internal/billing"
	"github.com/refract/refract/internal/billing/shard"
	"github.com/refract/refract/internal/load"
	"github.com/refract/refract/internal/page"
	"github.com/refract/refract/internal/store/pg"
	"github.com/refract/refract/readers/bills/db"
)

// Reconciliation is a window that has been checked.
type Reconciliation struct {
	billing.Window
	Merchant                                    *Merchant
	Status                                      billing.WindowStatus
	BillCount, TradeCount, OpenDiscrepancyCount int
	Totals                                      []billing.WindowTotal
	CheckedAt                                   time.Time
}

// Windows reads reconciliations.
type Windows struct {
	merchants *Merchants
	shards    *shard.Router
	// ByID loads nil for a window that has not closed, or is another merchant's.
	ByID *load.Loader[billing.Window, *Reconciliation]
}

func NewWindows(merchants *Merchants, shards *shard.Router) *Windows {
	w := &Windows{merchants: merchants, shards: shards}
	w.ByID = ofMembers(merchants, billing.Window.MerchantID, w.read)
	return w
}

// List returns a page of a merchant's windows, the latest first.
func (w *Windows) List(ctx context.Context, merchant *Merchant, request page.Request) (*page.Of[*Reconciliation], error) {
	return page.ListOf[billing.Window, *Reconciliation]{
		Scope: w.merchants.cursors.Scope("reconciliations", merchant.viewer, merchant.ID),
		Fetch: func(ctx context.Context, after *billing.Window, limit int) ([]billing.Window, error) {
			home, before := shard.Home(merchant.ID), lo.FromPtrOr(startOf(after), page.Top.Time())
			starts, err := shard.From(ctx, w.shards, home, func(conn pg.Conn) ([]time.Time, error) {
				return db.New(conn).WindowsBefore(ctx, db.WindowsBeforeParams{Shard: home, MerchantID: merchant.ID, Before: before, Most: limit})
			})
			return xslices.Map(starts, func(start time.Time) billing.Window { return billing.WindowAt(merchant.ID, start) }), err
		},
		Admit: func(ctx context.Context, windows []billing.Window) ([]page.On[*Reconciliation], error) {
			found, err := w.read(ctx, windows, memberships{merchant.ID: merchant})
			return xslices.Map(windows, func(window billing.Window) page.On[*Reconciliation] { return present(found[window]) }), err
		},
	}.Fill(ctx, request)
}

func (w *Windows) read(ctx context.Context, windows []billing.Window, merchants memberships) (map[billing.Window]*Reconciliation, error) {
	rows, err := shard.Gather(ctx, w.shards, windows, func(_ *shard.Routes, window billing.Window) int { return shard.Home(window.MerchantID()) },
		func(conn pg.Conn, part shard.Part[billing.Window]) ([]db.WindowsRow, error) {
			return db.New(conn).Windows(ctx, part.Shards, xslices.Map(part.Things, billing.Window.MerchantID), xslices.Map(part.Things, billing.Window.Start))
		})
	found := make(map[billing.Window]*Reconciliation, len(rows.Rows))
	for _, row := range rows.Rows {
		r := &Reconciliation{
			Window: billing.WindowAt(row.MerchantID, row.StartsAt), Merchant: merchants[row.MerchantID], Status: billing.WindowStatus(row.Status),
			BillCount: row.BillCount, TradeCount: row.TradeCount, OpenDiscrepancyCount: row.Open, CheckedAt: row.CheckedAt,
		}
		if row.Open > 0 { // also in the moments between a late difference and the window's next check
			r.Status = billing.Mismatched
		}
		if err := json.Unmarshal(row.Totals, &r.Totals); err != nil {
			return nil, err
		}
		found[r.Window] = r
	}
	return found, err
}

func startOf(window *billing.Window) *time.Time {
	if window == nil {
		return nil
	}
	return new(window.Start())
}
