package reconcile

import (
	"context"
	"slices"

	"github.com/samber/lo"

	"github.com/refract/refract/internal/billing"
	"github.com/refract/refract/internal/billing/shard"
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
	return r.resolving(ctx, key.MerchantID, "id", "discrepancy", note, func(queries *db.Queries, viewer social.UserID) error {
		now, err := queries.Discrepancy(ctx, db.DiscrepancyParams{Shard: shard.Home(key.MerchantID), MerchantID: key.MerchantID, TradeID: key.TradeID, Kind: string(key.Kind)})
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
		_, err = queries.Resolve(ctx, resolution(key.MerchantID, viewer, note, key))
		return err
	})
}

// ResolveAll closes those of a merchant's discrepancies that are open, and counts them.
func (r Reconciler) ResolveAll(ctx context.Context, merchant billing.MerchantID, keys []billing.DiscrepancyKey, note string) (resolved int64, err error) {
	err = r.resolving(ctx, merchant, "merchantId", "merchant", note, func(queries *db.Queries, viewer social.UserID) error {
		switch {
		case len(keys) > billing.MostResolved:
			return fault.BadInput("ids", "at most %d discrepancies can be resolved at once", billing.MostResolved)
		case slices.ContainsFunc(keys, func(key billing.DiscrepancyKey) bool { return key.MerchantID != merchant }):
			return fault.NotFound("ids", "discrepancy")
		}
		resolved, err = queries.Resolve(ctx, resolution(merchant, viewer, note, keys...))
		return err
	})
	return resolved, err
}

func resolution(merchant billing.MerchantID, viewer social.UserID, note string, keys ...billing.DiscrepancyKey) db.ResolveParams {
	c := db.ResolveParams{Shard: shard.Home(merchant), MerchantID: merchant, ResolvedBy: &viewer, Note: &note}
	for _, key := range keys {
		c.Trades, c.Kinds = append(c.Trades, key.TradeID), append(c.Kinds, string(key.Kind))
	}
	return c
}

// resolving checks the note and the viewer's role, and runs work under the lock of the merchant's discrepancies.
func (r Reconciler) resolving(ctx context.Context, merchant billing.MerchantID, field, thing, note string, work func(*db.Queries, social.UserID) error) error {
	if text.IsBlank(note) {
		return fault.BadInput("note", "note is empty")
	}
	if err := text.Check("note", note, maxNote); err != nil {
		return err
	}
	var viewer social.UserID
	if err := txn.AsViewer(ctx, r.Main, func(tx *txn.Tx) error {
		viewer = tx.Viewer
		return billwriter.RequireBookkeeper(ctx, tx, merchant, field, thing)
	}); err != nil {
		return err
	}
	return r.atHome(ctx, merchant, func(tx *txn.Tx, _ int) error {
		if err := db.New(tx).LockMerchants(ctx, []int64{merchant}); err != nil {
			return err
		}
		return work(db.New(tx), viewer)
	})
}
