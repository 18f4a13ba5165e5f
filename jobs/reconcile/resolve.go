package reconcile

import (
	"context"

	"github.com/samber/lo"

	"github.com/refract/refract/internal/billing"
	"github.com/refract/refract/internal/fault"
	"github.com/refract/refract/internal/social"
	"github.com/refract/refract/internal/store/pg"
	"github.com/refract/refract/internal/text"
	"github.com/refract/refract/jobs/reconcile/db"
	billwriter "github.com/refract/refract/writers/bills"
	"github.com/refract/refract/writers/txn"
)

const maxNote = 1000

// Resolve closes an open discrepancy with the viewer's note. Repeating the same call changes nothing.
func (r Reconciler) Resolve(ctx context.Context, key billing.DiscrepancyKey, note string) error {
	if text.IsBlank(note) {
		return fault.BadInput("note", "note is empty")
	}
	if err := text.Check("note", note, maxNote); err != nil {
		return err
	}
	viewer, err := r.bookkeeper(ctx, key.MerchantID)
	if err != nil {
		return err
	}
	return r.atHome(ctx, key.MerchantID, func(tx *txn.Tx, home int) error {
		queries := db.New(tx)
		if err := queries.LockMerchants(ctx, []int64{key.MerchantID}); err != nil {
			return err
		}
		now, err := queries.Discrepancy(ctx, db.DiscrepancyParams{Shard: home, MerchantID: key.MerchantID, TradeID: key.TradeID, Kind: string(key.Kind)})
		switch status := billing.DiscrepancyStatus(now.Status); {
		case pg.NoRows(err):
			return fault.NotFound("id", "discrepancy")
		case err != nil:
			return err
		case status == billing.Resolved && lo.FromPtrOr(now.ResolvedBy, 0) == viewer && lo.FromPtrOr(now.Note, "") == note:
			return nil
		case status != billing.Open:
			return fault.Conflict("id", "the discrepancy is already %s", status)
		}
		return queries.Resolve(ctx, db.ResolveParams{
			Shard: home, MerchantID: key.MerchantID, TradeID: key.TradeID, Kind: string(key.Kind), ResolvedBy: &viewer, Note: &note,
		})
	})
}

func (r Reconciler) bookkeeper(ctx context.Context, merchant billing.MerchantID) (viewer social.UserID, err error) {
	err = txn.AsViewer(ctx, r.Main, func(tx *txn.Tx) error {
		role, err := billwriter.RoleOf(ctx, tx, merchant, "id", "discrepancy")
		if viewer = tx.Viewer; err == nil && !role.KeepsBooks() {
			return fault.Forbidden("only owners and finance members can resolve a discrepancy")
		}
		return err
	})
	return viewer, err
}
